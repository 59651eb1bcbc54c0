import { Button, Group, Select, Stack, Text } from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { DeleteButton, Panel, Waiting } from "../../components/blocks";
import { JobProgress } from "../../components/JobProgress";
import { ViewTabs } from "../../components/ViewTabs";
import { count, percent, when } from "../../lib/format";
import { AnalysisView } from "../analyses/AnalysisView";
import { isActive, type Study } from "../useStudy";
import { PrioritiesForm, RichnessForm } from "./forms";
import { NewBatch } from "./NewBatch";
import { StatusTable } from "./StatusTable";
import { useBatches, type Batches } from "./useBatches";

type Batch = Schemas["BatchRead"];

function nameOf({ kind, request }: Schemas["AnalysisBrief"]) {
  if (kind === "priorities") return `Priorities for ${percent(Number(request.target))}`;
  return request.zones_id ? "Richness and watch lists" : "Richness";
}

function Standing({ batch, editable }: { batch: Batch; editable: boolean }) {
  const cancel = api.useMutation("post", "/api/v1/batches/{batch_id}/cancel");
  const { succeeded = 0, failed = 0, cancelled = 0 } = batch.counts;
  const total = batch.species.length;
  const said = [
    `${count(succeeded)} of ${count(total)} species modelled`,
    failed && `${count(failed)} failed`,
    cancelled && `${count(cancelled)} cancelled`,
  ];
  const stage = said.filter(Boolean).join(", ");
  if (!isActive(batch)) return <Text role="status">{stage}.</Text>;
  return (
    <Stack gap="xs">
      <JobProgress stage={stage} progress={(succeeded + failed + cancelled) / total} />
      {editable && (
        <Button
          variant="default"
          w="fit-content"
          loading={cancel.isPending}
          onClick={() => cancel.mutate({ params: { path: { batch_id: batch.id } } })}
        >
          Cancel the rest
        </Button>
      )}
    </Stack>
  );
}

function OpenBatch({ study, batches, batch }: { study: Study; batches: Batches; batch: Batch }) {
  const { can_edit: editable, can_see_locations: trusted } = study.project;
  const { analyses } = batches;
  const remove = api.useMutation("delete", "/api/v1/batches/{batch_id}");
  function combined(Form: typeof RichnessForm) {
    if (isActive(batch)) return <Text size="sm">This can start once every species has ended.</Text>;
    return (
      <>
        <AnalysisView analyses={analyses} editable={editable} nameOf={nameOf} />
        {editable && <Form study={study} batchId={batch.id} onStarted={analyses.choose} />}
        {!editable && !analyses.chosen && <Text size="sm">No editor has made this map yet.</Text>}
      </>
    );
  }
  return (
    <>
      <Group gap="xs" wrap="nowrap" mt={-8} className="wide-tables">
        <Select
          aria-label="Which batch"
          size="xs"
          flex={1}
          data={batches.listed.map(({ id, name, created_at }) => ({
            value: id,
            label: `${name} · ${when(created_at)}`,
          }))}
          value={batch.id}
          allowDeselect={false}
          onChange={(id) => id && batches.choose(id)}
        />
        {editable && (
          <DeleteButton
            name={`${batch.name}, with every species' result`}
            onDelete={() => remove.mutate({ params: { path: { batch_id: batch.id } } })}
          />
        )}
      </Group>
      <Standing batch={batch} editable={editable} />
      <ViewTabs
        key={batch.id}
        chosen={batches.tab}
        onChange={batches.openTab}
        views={{
          Species: <StatusTable batch={batch} />,
          Richness: trusted && combined(RichnessForm),
          Priorities: trusted && combined(PrioritiesForm),
          "New batch": editable && <NewBatch study={study} onStarted={batches.choose} />,
        }}
      />
    </>
  );
}

export function BatchStep({ study }: { study: Study }) {
  const batches = useBatches(study);
  const { loaded, listed, batch, error } = batches;
  function content() {
    if (batch) return <OpenBatch study={study} batches={batches} batch={batch} />;
    if (!loaded || listed.length) return <Waiting error={error} />;
    if (!study.project.can_edit) return <Text size="sm">No editor has run a batch yet.</Text>;
    return <NewBatch key={study.dataset?.id} study={study} onStarted={batches.choose} />;
  }
  return <Panel title="Many species">{content()}</Panel>;
}
