import type { Geometry, Position } from "geojson";
import { useMemo } from "react";
import { boundsOf } from "../lib/geography";
import type { Outline, Picked, Scene } from "../map/scene";
import { PickedRecord } from "./data/PickedRecord";
import { useChosenArea } from "./useChosenArea";
import { usePreview } from "./usePreview";
import { useRecordPoints } from "./useRecordPoints";
import type { Study } from "./useStudy";

/** The map of a study's inputs, on which polygons are drawn and records are picked. */
export function useInputScene(study: Study, wanted: boolean) {
  const { dataset, drawing, shownLayer, usedLayers } = study;
  const records = useRecordPoints(study, wanted).data;
  const { preview } = usePreview(study, wanted);
  const { inside, outside } = study.section("cleaning");
  const chosen = useChosenArea(study, wanted).data?.outline as Geometry | null | undefined;
  const outlines = useMemo(() => {
    const all = [
      { kind: "map", geometry: chosen ?? preview?.map_outline },
      { kind: "training", geometry: preview?.training_outline },
      ...[inside, ...(outside ?? [])].map((geometry) => ({ kind: "filter", geometry })),
    ];
    return all.filter(({ geometry }) => geometry) as {
      kind: Outline["kind"];
      geometry: Geometry;
    }[];
  }, [preview, chosen, inside, outside]);

  const points = preview?.points ?? records;
  const inView = useMemo(() => {
    const [west = 0, south = 0, east = 0, north = 0] = records?.bounds ?? [];
    const corners: Geometry = {
      type: "MultiPoint",
      coordinates: [
        [west, south],
        [(west + east) / 2, south],
        [east, north],
      ],
    };
    if (!chosen) return records?.bounds;
    const geometries = records?.bounds ? [chosen, corners] : [chosen];
    return boundsOf({ type: "GeometryCollection", geometries });
  }, [chosen, records]);
  const raster = shownLayer?.map;
  const layer = dataset?.info?.crs ? "" : `&layer_id=${usedLayers[0]?.id}`;
  const drawnRecords = points?.features.filter(({ properties }) => properties.row).length ?? 0;
  // The address changes with the reading of the file, or the map would keep its old tiles.
  const reading = encodeURIComponent(JSON.stringify(Object.values(dataset?.options ?? {})));
  const scene: Scene = {
    raster,
    points,
    outlines,
    statuses: !!preview?.points,
    allPoints:
      records && records.total > drawnRecords && points && points.total > points.features.length
        ? `/api/v1/datasets/${dataset?.id}/tiles/{z}/{x}/{y}.mvt?reading=${reading}${layer}`
        : undefined,
    // Not the preview's, or the map would jump at each record that is left out.
    bounds: (study.layerWasChosen ? raster?.bounds : inView) ?? raster?.bounds,
  };

  function onDrawn(ring: Position[] | null) {
    study.draw(null);
    if (!ring || !drawing) return;
    const polygon = { type: "Polygon" as const, coordinates: [ring] };
    if (drawing === "inside") study.set("cleaning", { inside: polygon });
    else if (drawing === "outside")
      study.set("cleaning", { outside: [...(outside ?? []), polygon] });
    else study.set("area", { [drawing]: { kind: "polygon", polygon } });
  }
  const describeRecord = (record: Picked, close: () => void) => (
    <PickedRecord
      study={study}
      record={record}
      reason={preview?.reasons[record.reason ?? 0]}
      onClose={close}
    />
  );
  return { scene, onDrawn: drawing ? onDrawn : undefined, describeRecord };
}
