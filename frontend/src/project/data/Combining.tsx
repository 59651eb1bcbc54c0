import { MultiSelect, Select, Stack } from "@mantine/core";
import { useState } from "react";
import type { RecordsFile, Study } from "../useStudy";
import { useRecordOptions } from "./recordChoices";

interface Props {
  study: Study;
  dataset: RecordsFile;
}

const othersOf = ({ study, dataset }: Props) =>
  study.datasets.flatMap(({ id, name }) => (id === dataset.id ? [] : { value: id, label: name }));

export function OtherFiles({ study, dataset }: Props) {
  const set = useRecordOptions(dataset);
  // Shown at once, so that a second choice does not undo a first that is still being saved.
  const saved = dataset.options?.also ?? [];
  const [also, setAlso] = useState(saved);
  function choose(ids: string[]) {
    setAlso(ids);
    set({ also: ids.length ? ids : null }, () => setAlso(saved));
    if (!ids.length) study.set("integration", { integrate: null });
  }
  return (
    <MultiSelect
      label="Use together with"
      description="Files of one kind are merged. Sightings, surveys and counts are integrated."
      placeholder={also.length ? undefined : "No other file"}
      data={othersOf({ study, dataset })}
      value={also}
      onChange={choose}
    />
  );
}

export function Joining({ study, dataset }: Props) {
  const set = useRecordOptions(dataset);
  // The server refuses a join whose column is unclear, so the choice waits here.
  const [join, setJoin] = useState(dataset.options?.join ?? null);
  const siteColumns = study.datasets.find(({ id }) => id === join)?.info?.columns ?? [];
  return (
    <Stack gap="xs">
      <Select
        label="Table of sites"
        description="It has a row per site, whose columns are added to the records."
        clearable
        data={othersOf({ study, dataset })}
        value={join}
        onChange={(id) => {
          setJoin(id);
          set({ join: id, join_column: null });
        }}
      />
      {join && (
        <Select
          label="By the column"
          placeholder="The one that they share"
          data={siteColumns}
          value={dataset.options?.join_column ?? null}
          onChange={(join_column) => set({ join, join_column })}
        />
      )}
    </Stack>
  );
}
