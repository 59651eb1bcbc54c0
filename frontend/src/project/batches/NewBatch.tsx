import { Anchor, Button, Checkbox, MultiSelect, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { http, queries, unwrap } from "../../api/client";
import { Section, Trouble } from "../../components/blocks";
import { count, counted } from "../../lib/format";
import { useRecordOptions, ZerosChoice } from "../data/recordChoices";
import { requestOf } from "../usePreview";
import type { RecordsFile, Study } from "../useStudy";

/** A wide table's zeros cannot be counted until a species is chosen, but still need a meaning. */
function Zeros({ study, dataset }: { study: Study; dataset: RecordsFile }) {
  const set = useRecordOptions(dataset);
  if (dataset.info?.zeros !== null)
    return <ZerosChoice dataset={dataset} editable integrated={study.integrated} />;
  return (
    <Checkbox
      label="A zero means that the species was looked for and not found"
      description="The maps then show probabilities, which can be added up."
      defaultChecked={dataset.options?.zeros === "absence"}
      onChange={({ target }) => set({ zeros: target.checked ? "absence" : null })}
    />
  );
}

export function NewBatch({ study, onStarted }: { study: Study; onStarted: (id: string) => void }) {
  const { project, dataset, usedLayers } = study;
  const [some, setSome] = useState<string[]>([]);
  const start = useMutation({
    meta: { showsItsErrors: true },
    mutationFn: () =>
      unwrap(
        http.POST("/api/v1/projects/{project_id}/batches", {
          params: { path: { project_id: project.id } },
          body: { ...requestOf(study), species: some.length ? some : null },
        }),
      ),
    async onSuccess({ id }) {
      await queries.invalidateQueries({
        queryKey: ["get", "/api/v1/projects/{project_id}/batches"],
      });
      onStarted(id);
    },
  });
  const step = (path: string, name: string) => (
    <Anchor component={Link} to={`/projects/${project.id}/${path}`} inherit>
      the {name} step
    </Anchor>
  );
  const named = Object.entries(dataset?.info?.species ?? {});
  if (!dataset || named.length < 2) {
    return (
      <Text size="sm">
        Model every species of a file at once, then map their richness and the cheapest ground that
        protects them all. In {step("data", "Data")}, add layers and a file with a column of
        species' names, or with a column for each species.
      </Text>
    );
  }
  return (
    <Section
      title={`“${dataset.name}” holds ${count(named.length)} species`}
      hint={
        <>
          Each is modelled on {counted(usedLayers.length, "layer")}, with the settings of{" "}
          {step("model", "Model")}. One that fails stops no other.
        </>
      }
    >
      <Zeros key={dataset.id} study={study} dataset={dataset} />
      <MultiSelect
        label="Only these species"
        placeholder={some.length ? undefined : "All"}
        searchable
        clearable
        limit={300}
        data={named.map(([value, found]) => ({ value, label: `${value} (${count(found)})` }))}
        value={some}
        onChange={setSome}
      />
      <Trouble error={start.error} />
      <Button loading={start.isPending} onClick={() => start.mutate()}>
        Run {count(some.length || named.length)} species
      </Button>
    </Section>
  );
}
