import { Button, Group, Modal, Stack, Switch, Text, Textarea, Title } from "@mantine/core";
import { Fragment, useState } from "react";
import { api, queries, type Schemas } from "../../api/client";
import { Trouble } from "../../components/blocks";

type Entry = Schemas["ProtocolEntry"];
const MOST_LETTERS = 5000;

interface FieldProps {
  entry: Entry;
  answer: string;
  onChange?: (answer: string) => void;
}

function Field({ entry, answer, onChange }: FieldProps) {
  const { label, question, from_run, obligatory } = entry;
  if (!onChange || !entry.takes_answer) {
    return (
      <div>
        <Text size="sm" fw={500}>
          {label}
        </Text>
        <Text size="sm" c="dimmed">
          {entry.value || "Not filled in"}
        </Text>
      </div>
    );
  }
  const suggested = from_run && `The run says: ${from_run}`;
  return (
    <Textarea
      label={label}
      description={[question, suggested].filter(Boolean).join(" ") || undefined}
      placeholder={from_run && (question ? "Replace that, if need be" : "Add to that, if need be")}
      withAsterisk={obligatory && !from_run}
      autosize
      maxLength={MOST_LETTERS}
      value={answer}
      onChange={(event) => onChange(event.target.value)}
    />
  );
}

interface Props {
  runId: string;
  protocol: Schemas["Protocol"];
  editable: boolean;
  onClose: () => void;
}

export function ProtocolForm({ runId, protocol, editable, onClose }: Props) {
  const [all, setAll] = useState(!editable);
  // Only what was changed is sent, so that a colleague's other answers stay.
  const [answers, setAnswers] = useState<Record<string, string>>({});
  const save = api.useMutation("patch", "/api/v1/runs/{run_id}/odmap", {
    meta: { showsItsErrors: true },
    async onSuccess() {
      await queries.invalidateQueries({ queryKey: ["get", "/api/v1/runs/{run_id}/odmap"] });
      onClose();
    },
  });
  const changed = Object.keys(answers).length > 0;
  const shown = protocol.entries.filter(
    (one) => all || one.answer || one.id in answers || protocol.open.includes(one.id),
  );
  return (
    <Modal
      opened
      title="ODMAP protocol"
      size="xl"
      onClose={onClose}
      closeOnClickOutside={!changed}
      closeOnEscape={!changed}
      closeButtonProps={{ "aria-label": "Close" }}
      styles={{ body: { paddingBottom: editable ? 0 : undefined } }}
    >
      <Stack gap="sm">
        {editable && (
          <Switch
            label="Also show optional elements, and those that the run has filled in"
            checked={all}
            onChange={(event) => setAll(event.target.checked)}
          />
        )}
        {shown.map((entry, index) => (
          <Fragment key={entry.id}>
            {entry.section !== shown[index - 1]?.section && (
              <Title order={3} size="h5" mt="xs">
                {entry.section}
              </Title>
            )}
            <Field
              entry={entry}
              answer={answers[entry.id] ?? entry.answer}
              onChange={
                editable ? (answer) => setAnswers({ ...answers, [entry.id]: answer }) : undefined
              }
            />
          </Fragment>
        ))}
        {editable && (
          <Stack gap="xs" pos="sticky" bottom={0} py="sm" bg="var(--mantine-color-body)">
            <Trouble error={save.error} />
            <Group justify="flex-end" gap="xs">
              <Button variant="default" onClick={onClose}>
                Cancel
              </Button>
              <Button
                loading={save.isPending}
                onClick={() =>
                  save.mutate({ params: { path: { run_id: runId } }, body: { answers } })
                }
              >
                Save the answers
              </Button>
            </Group>
          </Stack>
        )}
      </Stack>
    </Modal>
  );
}
