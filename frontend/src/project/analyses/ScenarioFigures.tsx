import { Paper, Text } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { Rows } from "../../components/blocks";
import { percent, rounded } from "../../lib/format";

interface Props {
  scenario: Schemas["ScenarioResult"];
  present: Schemas["Findings"]["present"];
}

/** The areas of the scenario that is on the map. */
export function ScenarioFigures({ scenario: { label, range, change }, present }: Props) {
  if (!range) return null;
  const areas = {
    "Present range": present?.range,
    Lost: change?.loss,
    Stable: change?.stable,
    Gained: change?.gain,
    "Range in this scenario": range,
  };
  const body = Object.entries(areas).flatMap(([name, area]) =>
    area ? [[name, rounded(area.km2), area.km2 ? percent(area.extrapolated) : "–"]] : [],
  );
  return (
    <Paper bg="forest.0" p="sm">
      <Text size="sm" fw={600} c="forest.9" px="xs">
        {label}
      </Text>
      <Rows head={["On the map", "km²", "Extrapolated"]} body={body} />
      {!!change?.present_only_range_km2 && (
        <Text size="xs" c="dimmed" px="xs">
          The scenario has no data for {rounded(change.present_only_range_km2)} km² of the present
          range, which is neither lost nor stable.
        </Text>
      )}
      {!!change?.shift?.km && (
        <Text size="xs" c="dimmed" px="xs">
          The range's centre moves {rounded(change.shift.km)} km {change.shift.direction}.
        </Text>
      )}
    </Paper>
  );
}
