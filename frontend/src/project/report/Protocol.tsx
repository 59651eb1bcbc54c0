import { Button, Group, List, Progress, Text } from "@mantine/core";
import { useState } from "react";
import { api } from "../../api/client";
import { Section, Waiting } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { ProtocolForm } from "./ProtocolForm";

export function Protocol({ runId, editable }: { runId: string; editable: boolean }) {
  const { data, error } = api.useQuery("get", "/api/v1/runs/{run_id}/odmap", {
    params: { path: { run_id: runId } },
  });
  const [opened, setOpened] = useState(false);
  if (!data) return <Waiting error={error} />;

  const total = data.entries.filter((one) => one.obligatory).length;
  const open = data.entries.filter(({ id }) => data.open.includes(id));
  const filled = total - open.length;
  const list = open.length > 0 && (
    <List size="sm">
      {open.map(({ id, label }) => (
        <List.Item key={id}>{label}</List.Item>
      ))}
    </List>
  );
  return (
    <Section
      title="ODMAP protocol"
      hint="The standard account of a model, which journals ask for. The run fills in what it knows, and you add the rest."
    >
      <Progress aria-label="Obligatory elements filled in" value={(100 * filled) / total} />
      <Text size="sm">
        {filled} of {total} obligatory elements are filled in, for the objective “{data.objective}”.
      </Text>
      <Folds sections={{ [`Still open (${open.length})`]: list }} />
      <Group gap="xs">
        <Button variant="default" onClick={() => setOpened(true)}>
          {editable ? "Fill in the protocol" : "Read the protocol"}
        </Button>
        <Button variant="subtle" component="a" href={`/api/v1/runs/${runId}/odmap.csv`} download>
          Download as CSV
        </Button>
      </Group>
      {opened && (
        <ProtocolForm
          runId={runId}
          protocol={data}
          editable={editable}
          onClose={() => setOpened(false)}
        />
      )}
    </Section>
  );
}
