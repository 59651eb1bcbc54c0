import { CloseButton, Group, MultiSelect, NumberInput, Paper, Select, Text } from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { count } from "../../lib/format";
import type { RecordsFile, Study } from "../useStudy";

type Filter = Schemas["Filter"];

interface Props {
  dataset: RecordsFile;
  filter: Filter;
  onChange: (filter: Filter | null) => void;
}

function FilterFields({ dataset, filter, onChange }: Props) {
  const { column } = filter;
  const params = { path: { dataset_id: dataset.id }, query: { column } };
  const values = Object.entries(
    api.useQuery("get", "/api/v1/datasets/{dataset_id}/values", { params }).data ?? {},
  );
  const data = values.map(([value, rows]) => ({
    value,
    label: `${value || "Empty"} (${count(rows)})`,
  }));
  const numeric = values.length > 8 && values.every(([value]) => /^[-+\d.,e ]*$/i.test(value));
  return (
    <Paper withBorder p="xs">
      <Group justify="space-between" wrap="nowrap">
        <Text size="sm" fw={600} truncate>
          {column}
        </Text>
        <CloseButton
          size="sm"
          aria-label={`Remove the filter on ${column}`}
          onClick={() => onChange(null)}
        />
      </Group>
      <Group grow gap="xs" align="start">
        {numeric
          ? (["at_least", "at_most"] as const).map((test) => (
              <NumberInput
                key={test}
                size="xs"
                hideControls
                label={test === "at_least" ? "At least" : "At most"}
                defaultValue={filter[test] ?? ""}
                onChange={(limit) =>
                  onChange({ ...filter, [test]: limit === "" ? null : Number(limit) })
                }
              />
            ))
          : (["one_of", "none_of"] as const).map((test) => (
              <MultiSelect
                key={test}
                size="xs"
                searchable
                label={test === "one_of" ? "Keep only" : "Leave out"}
                data={data}
                value={filter[test] ?? []}
                onChange={(chosen) =>
                  onChange({
                    ...filter,
                    [test]: chosen.length || test === "none_of" ? chosen : null,
                  })
                }
              />
            ))}
      </Group>
    </Paper>
  );
}

export function AttributeFilters({ study, dataset }: { study: Study; dataset: RecordsFile }) {
  const { filters = [] } = study.section("cleaning");
  const set = (changed: Filter[]) => study.set("cleaning", { filters: changed });
  return (
    <>
      {filters.map((filter, index) => (
        <FilterFields
          key={filter.column}
          dataset={dataset}
          filter={filter}
          onChange={(changed) =>
            set(changed ? filters.with(index, changed) : filters.toSpliced(index, 1))
          }
        />
      ))}
      <Select
        aria-label="Filter by a column"
        placeholder="Filter by a column"
        searchable
        data={dataset.info?.columns.filter(
          (name) => !filters.some(({ column }) => column === name),
        )}
        key={filters.length}
        value={null}
        onChange={(column) => column && set([...filters, { column, none_of: [] }])}
      />
    </>
  );
}
