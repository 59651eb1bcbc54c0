import { Paper, SegmentedControl } from "@mantine/core";

interface Props {
  options: { value: string; label: string }[];
  value: string | undefined;
  onChange: (value: string) => void;
}

export function MapChoice({ options, value, onChange }: Props) {
  if (options.length < 2) return null;
  return (
    <Paper shadow="sm">
      <SegmentedControl
        // Its highlight is lost when the options change under it.
        key={options.map((option) => option.value).join()}
        aria-label="What the map shows"
        color="forest"
        bg="white"
        data={options}
        value={value}
        onChange={onChange}
      />
    </Paper>
  );
}
