import { CloseButton, Group, Paper, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { LngLat } from "maplibre-gl";
import { fetchJson, type Schemas } from "../api/client";
import { explain } from "../api/problems";
import { recutQuery } from "./scene";

interface Props {
  map: Schemas["MapRead"];
  place: LngLat;
  onClose: () => void;
}

function describe(value: number | null, { map }: Props): string {
  const { threshold } = map.legend;
  if (value === null) return "No data here";
  if (map.legend.kind === "classes") {
    return map.legend.entries.find((entry) => entry.value === value)?.label ?? String(value);
  }
  if (threshold == null) return String(Number(value.toPrecision(6)));
  return `${value.toFixed(3)} (${value >= threshold ? "suitable" : "not suitable"})`;
}

export function PointValue(props: Props) {
  const { lng, lat } = props.place.wrap();
  const url = `${props.map.url}/value?lon=${lng}&lat=${lat}${recutQuery(props.map)}`;
  const { data, error } = useQuery({
    queryKey: [url],
    queryFn: () => fetchJson<Schemas["PointValue"]>(url),
  });
  return (
    <Paper p="xs" shadow="sm" maw={300} role="status" aria-label="Value at the marker">
      <Group align="start" wrap="nowrap">
        <div>
          <Text size="xs" c="dimmed">
            {props.map.title} at {Math.abs(lat).toFixed(3)}° {lat < 0 ? "S" : "N"},{" "}
            {Math.abs(lng).toFixed(3)}° {lng < 0 ? "W" : "E"}
          </Text>
          <Text fw={600}>{data ? describe(data.value, props) : error ? explain(error) : "…"}</Text>
        </div>
        <CloseButton size="sm" aria-label="Close" onClick={props.onClose} />
      </Group>
    </Paper>
  );
}
