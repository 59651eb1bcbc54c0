import { NumberInput, Select, Stack, Switch, TagsInput } from "@mantine/core";
import { TextSetting } from "../../components/TextSetting";
import type { Settings } from "../useStudy";
import { numberLimits, type Field } from "./specSchema";
import { TunableChoice } from "./TunableChoice";
import { TunableSetting } from "./TunableSetting";

interface Props<Value> {
  field: Field;
  value: Value;
  /** Offered where a setting lists names. */
  predictors?: string[];
  onChange: (value: Value) => void;
}

/** Text such as "0." is a number still being typed; it is kept as it is. */
function Setting({ field, value, predictors, onChange }: Props<unknown>) {
  const labels = { label: field.title, description: field.description };
  const current = value ?? field.default;
  const options = field["x-options"];
  if (options) {
    const help = options.find((option) => option.value === current)?.help;
    return (
      <Select
        {...labels}
        description={help}
        data={options}
        value={current as string}
        allowDeselect={false}
        onChange={onChange}
      />
    );
  }
  if (field.prefixItems) {
    return <TunableSetting field={field} value={current as number} onChange={onChange} />;
  }
  if (field.items?.["x-options"]) {
    return <TunableChoice field={field} value={current as string} onChange={onChange} />;
  }
  if (field.type === "array") {
    return (
      <TagsInput
        {...labels}
        data={predictors}
        splitChars={[]}
        value={(current ?? []) as string[]}
        onChange={(chosen) => onChange(chosen.length ? chosen : undefined)}
      />
    );
  }
  if (field.type === "boolean") {
    return (
      <Switch {...labels} checked={!!current} onChange={({ target }) => onChange(target.checked)} />
    );
  }
  if (field.type === "string") {
    return <TextSetting {...labels} value={current as string | undefined} onChange={onChange} />;
  }
  return (
    <NumberInput
      {...labels}
      {...numberLimits(field)}
      placeholder={String(field.default ?? "Not set")}
      defaultValue={(current ?? "") as number | string}
      onChange={(entered) => onChange(entered === "" ? undefined : entered)}
    />
  );
}

/** An input for each setting of a section. Only what the user changes is kept. */
export function SpecFields({
  field,
  value,
  onChange,
  predictors,
  only,
}: Props<Settings> & { only?: string[] }) {
  const settings = Object.entries(field.properties ?? {}).filter(
    ([name, one]) => one.const === undefined && (!only || only.includes(name)),
  );
  return (
    <Stack gap="sm">
      {settings.map(([name, one]) => (
        <Setting
          key={name}
          field={one}
          value={value[name]}
          predictors={predictors}
          onChange={(changed) => onChange({ ...value, [name]: changed })}
        />
      ))}
    </Stack>
  );
}
