import { Select, SimpleGrid, TextInput } from "@mantine/core";
import { useState } from "react";
import { TextSetting } from "../../components/TextSetting";
import { mayTakeEffort, useRecordOptions, type Props } from "./recordChoices";

const NONE = "none";

/** A file's columns as options, after the choice of none. */
export const columnsOr = (label: string, { info }: Props["dataset"]) => [
  { value: NONE, label },
  ...(info?.columns.filter((column) => column !== NONE) ?? []),
];

export function ColumnChoice({
  dataset,
  editable,
  role,
}: Props & { role: "date_column" | "effort_column" }) {
  const set = useRecordOptions(dataset);
  return (
    <Select
      label={role === "date_column" ? "Date" : "Effort"}
      searchable
      allowDeselect={false}
      readOnly={!editable}
      data={columnsOr("None", dataset)}
      value={dataset.info?.[role] ?? NONE}
      onChange={(column) => set({ [role]: column })}
    />
  );
}

export function ResponseChoice({ dataset, editable }: Props) {
  const set = useRecordOptions(dataset);
  const { info, options } = dataset;
  const unclear = options?.presence_class || (options?.response && info?.question);
  return (
    <>
      <Select
        label="What was found"
        placeholder="Choose"
        searchable
        allowDeselect={false}
        readOnly={!editable}
        data={columnsOr("None: all present", dataset)}
        value={info?.question ? (options?.response ?? null) : (info?.response ?? NONE)}
        onChange={(response) => set({ response, presence_class: null, response_type: "auto" })}
      />
      {unclear && (
        <TextSetting
          label="The class that is a presence"
          value={options.presence_class}
          onChange={(name) => set({ presence_class: name ?? null })}
        />
      )}
    </>
  );
}

/** How the file was read, open to correction. */
export function ColumnChoices({ dataset, editable }: Props) {
  const set = useRecordOptions(dataset);
  const { info, options } = dataset;
  const [axes, setAxes] = useState({ x_column: info?.x_column, y_column: info?.y_column });
  if (!info) return null;

  // The server takes only both coordinates, so a half-made choice waits here.
  function chooseAxis(axis: "x_column" | "y_column", column: string | null) {
    const other = axis === "x_column" ? "y_column" : "x_column";
    const next = { ...axes, [axis]: column };
    if (next[other] === column) next[other] = axes[axis];
    setAxes(next);
    if (next.x_column && next.y_column) set(next);
  }
  const choice = {
    searchable: true,
    allowDeselect: false,
    readOnly: !editable,
    data: info.columns,
  };
  return (
    <SimpleGrid cols={2} spacing="xs">
      <Select
        label="Longitude or x"
        {...choice}
        value={axes.x_column}
        onChange={(column) => chooseAxis("x_column", column)}
      />
      <Select
        label="Latitude or y"
        {...choice}
        value={axes.y_column}
        onChange={(column) => chooseAxis("y_column", column)}
      />
      {!info.question && info.response_type && (
        <ResponseChoice dataset={dataset} editable={editable} />
      )}
      <Select
        label="Species column"
        {...choice}
        data={columnsOr("None: one species", dataset)}
        value={info.species_column ?? NONE}
        onChange={(species_column) => set({ species_column, species: null })}
      />
      <ColumnChoice dataset={dataset} editable={editable} role="date_column" />
      {!mayTakeEffort(dataset) && (
        <ColumnChoice dataset={dataset} editable={editable} role="effort_column" />
      )}
      <TextInput
        label="CRS"
        placeholder={info.crs ?? "As the layers, or EPSG:…"}
        defaultValue={options?.crs ?? ""}
        readOnly={!editable}
        onBlur={({ target }) =>
          target.value !== (options?.crs ?? "") && set({ crs: target.value || null })
        }
      />
    </SimpleGrid>
  );
}
