import { Group, MultiSelect, Select } from "@mantine/core";
import type { Field } from "./specSchema";
import { TuneButton } from "./TunableSetting";

interface Props {
  field: Field;
  value: string | string[];
  onChange: (value: string | string[] | undefined) => void;
}

/** One option, or several for tuning to choose among. */
export function TunableChoice({ field, value, onChange }: Props) {
  const options = field.items?.["x-options"] ?? [];
  const several = Array.isArray(value);
  const usual = (field["x-usual"] as string[] | null) ?? options.map((option) => option.value);
  const common = { label: field.title, description: field.description, data: options, flex: 1 };
  const one = typeof field.default === "string" ? field.default : [value].flat()[0];
  return (
    <Group gap="xs" align="end" wrap="nowrap">
      {several ? (
        <MultiSelect
          {...common}
          value={value}
          onChange={(chosen) => onChange(chosen.length ? chosen : one)}
        />
      ) : (
        <Select
          {...common}
          value={value}
          allowDeselect={false}
          onChange={(chosen) => chosen && onChange(chosen)}
        />
      )}
      <TuneButton
        title={field.title}
        tuned={several}
        onClick={() => onChange(several ? one : usual)}
      />
    </Group>
  );
}
