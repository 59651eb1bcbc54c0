import { Button, Code, CopyButton, Group, SegmentedControl, Stack, Text } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { api, type Schemas } from "../../api/client";
import { Waiting } from "../../components/blocks";

type Language = keyof Schemas["ApiCalls"];

const LANGUAGES = [
  { value: "curl", label: "curl" },
  { value: "python", label: "Python" },
  { value: "r", label: "R" },
];

export function ApiCall({ runId }: { runId: string }) {
  const [language, choose] = useLocalStorage<Language>({ key: "language", defaultValue: "curl" });
  const { data, error } = api.useQuery("get", "/api/v1/runs/{run_id}/api-calls", {
    params: { path: { run_id: runId } },
  });
  if (!data) return <Waiting error={error} />;
  return (
    <Stack gap="sm">
      <Text size="sm">
        This starts the same run, waits for it and downloads the result. It reads your token from
        the variable <Code>TOKEN</Code>; make one under Account and tokens.
      </Text>
      <Group justify="space-between">
        <SegmentedControl
          aria-label="Language"
          data={LANGUAGES}
          value={language}
          onChange={(chosen) => choose(chosen as Language)}
        />
        <CopyButton value={data[language]}>
          {({ copied, copy }) => <Button onClick={copy}>{copied ? "Copied" : "Copy"}</Button>}
        </CopyButton>
      </Group>
      <Code block mah="55vh" tabIndex={0} role="region" aria-label="The call">
        {data[language]}
      </Code>
    </Stack>
  );
}
