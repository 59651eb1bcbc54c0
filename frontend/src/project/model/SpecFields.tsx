import { Group, Input, NumberInput, Select, Stack, Switch, Text } from "@mantine/core";
import { TextSetting } from "../../components/TextSetting";
import type { Settings } from "../useStudy";
import type { Field } from "./specSchema";

interface Props<Value> {
  field: Field;
  value: Value;
  onChange: (value: Value) => void;
}

function numberLimits({ type, minimum, maximum }: Field) {
  return { min: minimum, max: maximum, allowDecimal: type !== "integer", hideControls: true };
}

/** Text such as "0." is a number still being typed; it is kept as it is. */
function Setting({ field, value, onChange }: Props<unknown>) {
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
    const pair = current as (number | string | undefined)[];
    const usual = field.default as number[];
    return (
      <Input.Wrapper {...labels}>
        <Group grow gap="xs" mt={4}>
          {field.prefixItems.map((end, index) => (
            <NumberInput
              key={index}
              aria-label={`${field.title}, ${index ? "highest" : "lowest"}`}
              leftSection={
                <Text size="xs" c="dimmed">
                  {index ? "to" : "from"}
                </Text>
              }
              leftSectionWidth={44}
              {...numberLimits(end)}
              defaultValue={pair[index]}
              placeholder={String(usual[index])}
              onChange={(entered) =>
                onChange(pair.with(index, entered === "" ? usual[index] : entered))
              }
            />
          ))}
        </Group>
      </Input.Wrapper>
    );
  }
  if (field.type === "boolean") {
    return (
      <Switch
        {...labels}
        checked={!!current}
        onChange={({ target }) => onChange(target.checked || undefined)}
      />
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
          onChange={(changed) => onChange({ ...value, [name]: changed })}
        />
      ))}
    </Stack>
  );
}

export function RecipeFields({ field, value, onChange }: Props<Settings[] | undefined>) {
  const steps = value ?? (field.default as Settings[]);
  return steps.map((step, index) => {
    const kind = field.items?.oneOf?.find((one) => one.properties?.step?.const === step.step);
    return (
      kind && (
        <div key={index}>
          <Text size="sm" fw={600}>
            {index + 1}. {kind.title}
          </Text>
          <Text size="xs" c="dimmed">
            {kind.description}
          </Text>
          <SpecFields
            field={kind}
            value={step}
            onChange={(changed) => onChange(steps.with(index, changed))}
          />
        </div>
      )
    );
  });
}
