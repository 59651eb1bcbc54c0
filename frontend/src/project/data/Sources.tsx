import { Accordion, Alert, Text } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { Section } from "../../components/blocks";
import { count, counted, leftOut } from "../../lib/format";
import { useSpecSchema } from "../model/specSchema";
import { usePreview } from "../usePreview";
import type { Study } from "../useStudy";
import { SourceEditor } from "./SourceEditor";

function Account({ account }: { account: Schemas["SourceAccount"] }) {
  const { settings, read, used, presences, left_out } = account;
  const source = useSpecSchema()?.properties?.integration?.properties?.sources?.items;
  const kind = source?.properties?.kind?.["x-options"]?.find((one) => one.value === settings.kind);
  return (
    <Text size="xs" c="dimmed">
      {kind?.label} · {count(used)} of {counted(read, "row")} used ·{" "}
      {counted(presences, "presence")}
      {leftOut(left_out)}
    </Text>
  );
}

/** What happens to several files, and each one's part if they are integrated. */
export function Sources({ study }: { study: Study }) {
  const { preview, current } = usePreview(study);
  const { files, kindsDiffer, integrated } = study;
  if (!integrated) {
    return (
      files.length > 1 &&
      current && (
        <Text size="sm">
          These files are of one kind, so they are merged. To keep them apart, turn on “Integrated
          model” under Model.
        </Text>
      )
    );
  }
  const accounts = preview?.sources?.length === files.length ? preview.sources : [];
  return (
    <Section title="Sources">
      {files.length > 1 && (
        <Alert color="forest" p="xs" role="note">
          These {files.length} files {kindsDiffer && "are of different kinds, so they "}will be
          integrated, not pooled: one map learns from all of them, and allows for how each was
          collected.
        </Alert>
      )}
      <Accordion variant="contained">
        {files.map((file, at) => (
          <Accordion.Item key={file.id} value={file.id}>
            <Accordion.Control>
              <Text size="sm" fw={600}>
                {accounts[at]?.settings.label ?? file.name}
              </Text>
              {accounts[at] && <Account account={accounts[at]} />}
            </Accordion.Control>
            <Accordion.Panel>
              <SourceEditor study={study} file={file} found={accounts[at]?.settings} />
            </Accordion.Panel>
          </Accordion.Item>
        ))}
      </Accordion>
    </Section>
  );
}
