import { CloseButton, Group, Paper, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { fetchJson, type Schemas } from "../api/client";
import { explain } from "../api/problems";
import { rounded } from "../lib/format";
import { recutQuery, type Place } from "./scene";

type MapRead = Schemas["MapRead"];

function describe(value: number | null, { legend, interval }: MapRead): string {
  const { threshold } = legend;
  if (value === null) return "No data here";
  if (legend.kind === "classes") {
    return legend.entries.find((entry) => entry.value === value)?.label ?? String(value);
  }
  if (interval) return rounded(value);
  if (threshold == null) return String(Number(value.toPrecision(Math.abs(value) < 1 ? 3 : 6)));
  return `${value.toFixed(3)} (${value >= threshold ? "suitable" : "not suitable"})`;
}

export function PointValue({ map, place, label }: { map: MapRead; place: Place; label?: string }) {
  const url = `${map.url}/value?lon=${place.lng}&lat=${place.lat}${recutQuery(map)}`;
  const { data, error } = useQuery({
    queryKey: [url],
    queryFn: () => fetchJson<Schemas["PointValue"]>(url),
  });
  return (
    <div>
      <Text size="xs" c="dimmed">
        {label ?? map.title}
      </Text>
      <Text fw={600}>{data ? describe(data.value, map) : error ? explain(error) : "…"}</Text>
    </div>
  );
}

interface Props {
  place: Place;
  /** Whether it holds more than a few lines. */
  long: boolean;
  onClose: () => void;
  children: ReactNode;
}

export function PlaceCard({ place: { lng, lat }, long, onClose, children }: Props) {
  return (
    <Paper
      className="place-card"
      data-long={long || undefined}
      p="sm"
      pt={8}
      shadow="md"
      role="status"
      aria-label="Value at the marker"
    >
      <Group justify="space-between" wrap="nowrap">
        <Text size="xs" c="dimmed">
          {Math.abs(lat).toFixed(3)}° {lat < 0 ? "S" : "N"}, {Math.abs(lng).toFixed(3)}°{" "}
          {lng < 0 ? "W" : "E"}
        </Text>
        <CloseButton size="sm" aria-label="Close" onClick={onClose} />
      </Group>
      {children}
    </Paper>
  );
}
