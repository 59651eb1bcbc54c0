import { Group, Paper, SegmentedControl, Select } from "@mantine/core";

const MOST_LETTERS_IN_A_ROW = 64;

interface Props {
  options: { value: string; label: string }[];
  value: string | undefined;
  onChange: (value: string) => void;
}

function Dropdown({ options, value, onChange, label }: Props & { label: string }) {
  const longest = Math.max(...options.map((option) => option.label.length));
  return (
    <Paper shadow="sm" maw="100%">
      <Select
        aria-label={label}
        w={Math.min(380, 60 + 7.6 * longest)}
        maw="100%"
        data={options}
        value={value ?? null}
        allowDeselect={false}
        maxDropdownHeight={460}
        onChange={(chosen) => chosen && onChange(chosen)}
      />
    </Paper>
  );
}

/** A row of buttons while they fit, and otherwise a list. */
export function MapChoice(props: Props) {
  const { options, value, onChange } = props;
  if (options.length < 2) return null;
  if (options.map(({ label }) => label).join("").length > MOST_LETTERS_IN_A_ROW)
    return <Dropdown {...props} label="What the map shows" />;
  return (
    <Paper shadow="sm" maw="100%">
      <SegmentedControl
        aria-label="What the map shows"
        color="forest"
        bg="transparent"
        withItemsBorders={false}
        data={options}
        value={value}
        onChange={onChange}
      />
    </Paper>
  );
}

interface Listed {
  name: string;
  title: string;
  group?: string | null;
}

/** The same map of another group, or else that group's first. */
export function counterpart<One extends Listed>(maps: One[], { title }: Listed, group: string) {
  const own = maps.filter((map) => (map.group ?? "") === group);
  return own.find((map) => map.title === title) ?? own[0];
}

interface ListProps {
  maps: Listed[];
  shown: Listed | undefined;
  labelOf?: (group: string) => string;
  onChange: (name: string) => void;
}

/** Chooses among a result's maps: first the group, where they have groups. */
export function MapList({ maps, shown, labelOf = (group) => group, onChange }: ListProps) {
  if (!shown) return null;
  const groups = [...new Set(maps.map(({ group }) => group ?? ""))];
  const own = maps.filter(({ group }) => group === shown.group);
  const options = own.map(({ name, title }) => ({ value: name, label: title }));
  if (groups.length < 2)
    return <MapChoice options={options} value={shown.name} onChange={onChange} />;
  return (
    <Group gap={6} maw="100%">
      <Dropdown
        label="Group of maps"
        options={groups.map((value) => ({
          value: `:${value}`,
          label: labelOf(value) || "Overall",
        }))}
        value={`:${shown.group ?? ""}`}
        onChange={(group) => onChange((counterpart(maps, shown, group.slice(1)) ?? shown).name)}
      />
      <Dropdown
        label="What the map shows"
        options={options}
        value={shown.name}
        onChange={onChange}
      />
    </Group>
  );
}
