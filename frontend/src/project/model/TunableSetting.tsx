import { Button, Group, Input, NumberInput, Text } from "@mantine/core";
import { numberLimits, type Field } from "./specSchema";

type Entry = number | string;

interface Props {
  field: Field;
  value: Entry | Entry[];
  onChange: (value: Entry | Entry[] | undefined) => void;
}

export function TuneButton(props: { title?: string; tuned: boolean; onClick: () => void }) {
  const verb = props.tuned ? "Fix" : "Tune";
  return (
    <Button
      variant="subtle"
      px={0}
      w={52}
      flex="none"
      aria-label={`${verb} ${props.title}`}
      onClick={props.onClick}
    >
      {verb}
    </Button>
  );
}

/** One number, or a range for tuning to search. */
export function TunableSetting({ field, value, onChange }: Props) {
  const { title, description, prefixItems: [end = {}] = [] } = field;
  const ranged = Array.isArray(value);
  const usual = field.default as number | number[];
  const usualRange = Array.isArray(usual) ? usual : (field["x-usual"] as number[] | null);
  const fallback = (index: number) => (ranged ? usualRange?.[index] : [usual].flat()[0]);
  const toggle = () =>
    onChange(
      ranged ? (Array.isArray(usual) ? value[0] : undefined) : (usualRange ?? [value, value]),
    );
  const entries = [value].flat();
  return (
    <Input.Wrapper label={title} description={description}>
      <Group gap="xs" mt={4} wrap="nowrap">
        {entries.map((entry, index) => (
          <NumberInput
            key={`${ranged} ${index}`}
            flex={1}
            aria-label={ranged ? `${title}, ${index ? "highest" : "lowest"}` : title}
            leftSection={
              ranged && (
                <Text size="xs" c="dimmed">
                  {index ? "to" : "from"}
                </Text>
              )
            }
            leftSectionWidth={44}
            {...numberLimits(end)}
            defaultValue={entry}
            placeholder={String(fallback(index) ?? "")}
            onChange={(entered) => {
              const given = entered === "" ? (fallback(index) ?? entry) : entered;
              onChange(ranged ? entries.with(index, given) : given);
            }}
          />
        ))}
        <TuneButton title={title} tuned={ranged} onClick={toggle} />
      </Group>
    </Input.Wrapper>
  );
}
