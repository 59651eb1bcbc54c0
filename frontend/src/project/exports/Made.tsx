import { Alert, Group, Stack, Text } from "@mantine/core";
import { api } from "../../api/client";
import { withoutFlags } from "../../api/problems";
import { DeleteButton, Trouble, Waiting } from "../../components/blocks";
import { JobProgress } from "../../components/JobProgress";
import type { TabAnalyses } from "../analyses/useAnalyses";
import { FileLink } from "../result/Downloads";
import { isActive } from "../useStudy";

interface Props {
  analyses: TabAnalyses;
  name: string;
  editable: boolean;
}

/** The newest job that makes files to take away: its progress, its failure or its files. */
export function Made({ analyses: { chosen, result, error }, name, editable }: Props) {
  const remove = api.useMutation("delete", "/api/v1/analyses/{analysis_id}");
  if (!chosen) return <Trouble error={error} />;
  const outcome = () => {
    if (isActive(chosen)) return <JobProgress stage={chosen.stage} progress={chosen.progress} />;
    if (chosen.error) return <Trouble error={withoutFlags(chosen.error)} />;
    if (chosen.status !== "succeeded") return <Alert color="gray">It was cancelled.</Alert>;
    if (!result) return <Waiting error={error} />;
    return (
      <>
        <Text size="sm">{result.headline}</Text>
        {result.files
          .filter((file) => file.name !== "analysis.json")
          .map((file) => (
            <FileLink key={file.name} {...file} />
          ))}
        {result.notes.length > 0 && (
          <Text size="xs" c="dimmed">
            {result.notes.join(" ")}
          </Text>
        )}
      </>
    );
  };
  return (
    <Group gap="xs" wrap="nowrap" align="start">
      <Stack gap={4} flex={1}>
        {outcome()}
      </Stack>
      {editable && (
        <DeleteButton
          name={name}
          onDelete={() => remove.mutate({ params: { path: { analysis_id: chosen.id } } })}
        />
      )}
    </Group>
  );
}
