import { Radio, Select, Stack, TextInput } from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { count, counted } from "../../lib/format";
import { useSpecSchema } from "../model/specSchema";
import type { RecordsFile } from "../useStudy";

export interface Props {
  dataset: RecordsFile;
  editable: boolean;
}

export function useRecordOptions({ id }: Schemas["DatasetRead"]) {
  const { mutate } = api.useMutation("patch", "/api/v1/datasets/{dataset_id}");
  return (body: Schemas["RecordOptions"], onError?: () => void) =>
    mutate({ params: { path: { dataset_id: id } }, body }, { onError });
}

const QUANTITIES: Record<string, string> = {
  counts: "counts",
  continuous: "amounts",
  classes: "classes",
};

/** What the response holds, if that is more than presence. */
export const quantityHeld = ({ info }: RecordsFile) => QUANTITIES[info?.response_type ?? ""];

const modelsQuantity = (dataset: RecordsFile) =>
  !!quantityHeld(dataset) &&
  dataset.options?.response_type !== "presence" &&
  dataset.info?.format !== "eBird checklists";

export const mayTakeEffort = (dataset: RecordsFile) =>
  modelsQuantity(dataset) && quantityHeld(dataset) === "counts";

export function SpeciesChoice({ dataset, editable }: Props) {
  const set = useRecordOptions(dataset);
  const named = Object.entries(dataset.info?.species ?? {});
  const chosen = dataset.options?.species ?? null;
  if (!dataset.info) return null;
  if (!named.length) {
    return (
      <TextInput
        label="Species"
        placeholder="Its name, for the results"
        defaultValue={chosen ?? ""}
        readOnly={!editable}
        onBlur={({ target }) =>
          target.value !== (chosen ?? "") && set({ species: target.value || null })
        }
      />
    );
  }
  return (
    <Select
      label="Species"
      placeholder={`Choose one of ${named.length}`}
      searchable
      allowDeselect={false}
      readOnly={!editable}
      data={named.map(([name, presences]) => ({
        value: name,
        label: `${name} (${count(presences)})`,
      }))}
      value={named.length === 1 ? named[0]?.[0] : chosen}
      onChange={(species) => set({ species })}
    />
  );
}

export function ZerosChoice({ dataset, editable, integrated }: Props & { integrated: boolean }) {
  const set = useRecordOptions(dataset);
  const options = useSpecSchema()?.properties?.records?.properties?.zeros?.["x-options"];
  if (!dataset.info?.zeros || !options) return null;
  // These take zeros as surveyed. Another answer stays in view, since it would still act.
  const surveyed = integrated || modelsQuantity(dataset);
  if (surveyed && (dataset.options?.zeros ?? "absence") === "absence") return null;
  return (
    <Radio.Group
      label={`What do the ${counted(dataset.info.zeros, "zero")} mean?`}
      description={
        dataset.info.format !== "eBird checklists" &&
        "Until you say, the map shows relative suitability, not a probability."
      }
      readOnly={!editable}
      value={dataset.options?.zeros ?? null}
      onChange={(zeros) => set({ zeros: zeros as Schemas["RecordOptions"]["zeros"] })}
    >
      <Stack gap={6} mt="xs">
        {options.map(({ value, label, help }) => (
          <Radio key={value} value={value} label={label} description={help} />
        ))}
      </Stack>
    </Radio.Group>
  );
}
