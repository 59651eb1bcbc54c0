import { useSessionStorage } from "@mantine/hooks";
import type { Polygon, Position } from "geojson";
import { useMemo } from "react";
import { useSearchParam } from "../../lib/useSearchParam";
import type { Outline } from "../../map/scene";

export interface DrawnZone {
  name: string;
  geometry: Polygon;
}

const NONE: DrawnZone[] = [];

/** Zones that have been drawn but not yet saved. The form and the map share them. */
export function useDrawnZones(projectId: string) {
  const [zones, setZones] = useSessionStorage({
    key: `zones ${projectId}`,
    defaultValue: NONE,
    getInitialValueInEffect: false,
  });
  const [drawing, setDrawing] = useSearchParam("drawing");
  const outlines = useMemo(
    () => zones.map(({ geometry }): Outline => ({ kind: "zone", geometry })),
    [zones],
  );
  function onDrawn(ring: Position[] | null) {
    setDrawing("");
    let number = zones.length + 1;
    while (zones.some(({ name }) => name === `Zone ${number}`)) number++;
    if (ring)
      setZones([
        ...zones,
        { name: `Zone ${number}`, geometry: { type: "Polygon", coordinates: [ring] } },
      ]);
  }
  return {
    zones,
    setZones,
    outlines: zones.length ? outlines : undefined,
    draw: () => setDrawing("zone"),
    onDrawn: drawing ? onDrawn : undefined,
  };
}
