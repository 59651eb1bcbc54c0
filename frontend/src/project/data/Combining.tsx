import { MultiSelect, Select, Stack } from "@mantine/core";
import { useState } from "react";
import type { RecordsFile, Study } from "../useStudy";
import { useRecordOptions } from "./recordChoices";

export function Combining({ study, dataset }: { study: Study; dataset: RecordsFile }) {
  const set = useRecordOptions(dataset);
  const others = study.datasets.filter(({ id }) => id !== dataset.id);
  const data = others.map(({ id, name }) => ({ value: id, label: name }));
  // The server refuses a join whose column is unclear, so the choice waits here.
  const [join, setJoin] = useState(dataset.options?.join ?? null);
  const siteColumns = others.find(({ id }) => id === join)?.info?.columns ?? [];
  return (
    <Stack gap="xs">
      <MultiSelect
        label="Merge in"
        description="More records of the same kind, or eBird's sampling file."
        data={data}
        value={dataset.options?.also ?? []}
        onChange={(also) => set({ also: also.length ? also : null })}
      />
      <Select
        label="Join a table of sites"
        description="It has a row per site, whose columns are added to the records."
        clearable
        data={data}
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
