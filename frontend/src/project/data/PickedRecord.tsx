import { Button, CloseButton, Group, Paper, Text } from "@mantine/core";
import { count } from "../../lib/format";
import { STATUSES, type Picked } from "../../map/scene";
import { usePreview } from "../usePreview";
import type { Study } from "../useStudy";

interface Props {
  study: Study;
  record: Picked;
  reason?: string;
  onClose: () => void;
}

const LEFT_OUT = 2;

export function PickedRecord({ study, record: { row, status }, reason, onClose }: Props) {
  const { exclude_rows = [], keep_rows = [] } = study.section("cleaning");
  const checks = usePreview(study).preview?.checks ?? [];
  const others = (rows: number[]) => rows.filter((one) => one !== row);
  const decide = (exclude: number[], keep: number[]) => () => {
    study.set("cleaning", {
      exclude_rows: [...others(exclude_rows), ...exclude],
      keep_rows: [...others(keep_rows), ...keep],
    });
    onClose();
  };
  const [label, onClick] = exclude_rows.includes(row)
    ? ["Put it back", decide([], [])]
    : status !== LEFT_OUT
      ? ["Leave it out", decide([row], [])]
      : checks.some((check) => check.label === reason)
        ? ["Keep it", decide([], [row])]
        : [];
  return (
    <Paper p="xs" shadow="sm" maw={300} role="status" aria-label="The record at the marker">
      <Group align="start" wrap="nowrap" justify="space-between">
        <div>
          <Text size="sm" fw={600}>
            Row {count(row)}
          </Text>
          {status !== undefined && (
            <Text size="sm">
              {STATUSES[status]?.label}
              {reason && `: ${reason}`}
            </Text>
          )}
          {label && study.project.can_edit && (
            <Button size="xs" variant="default" mt={6} onClick={onClick}>
              {label}
            </Button>
          )}
        </div>
        <CloseButton size="sm" aria-label="Close" onClick={onClose} />
      </Group>
    </Paper>
  );
}
