import { Select, SimpleGrid, TextInput } from "@mantine/core";
import { useState } from "react";
import { TextSetting } from "../../components/TextSetting";
import { useRecordOptions, type Props } from "./recordChoices";

const NONE = "none";

export function ResponseChoice({ dataset, editable }: Props) {
  const set = useRecordOptions(dataset);
  const { info, options } = dataset;
  const columns = info?.columns.filter((column) => column !== NONE) ?? [];
  const unclear = options?.presence_class || (options?.response && info?.question);
  return (
    <>
      <Select
        label="Presence column"
        placeholder="Choose"
        searchable
        allowDeselect={false}
        readOnly={!editable}
        data={[{ value: NONE, label: "None: all present" }, ...columns]}
        value={info?.question ? (options?.response ?? null) : (info?.response ?? NONE)}
        onChange={(response) => set({ response, presence_class: null })}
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
        data={[
          { value: NONE, label: "None: one species" },
          ...info.columns.filter((name) => name !== NONE),
        ]}
        value={info.species_column ?? NONE}
        onChange={(species_column) => set({ species_column, species: null })}
      />
      {(["date_column", "effort_column"] as const).map((role) => (
        <Select
          key={role}
          label={role === "date_column" ? "Date" : "Effort"}
          {...choice}
          data={[{ value: NONE, label: "None" }, ...info.columns.filter((name) => name !== NONE)]}
          value={info[role] ?? NONE}
          onChange={(column) => set({ [role]: column })}
        />
      ))}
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
