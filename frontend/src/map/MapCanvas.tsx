import "maplibre-gl/dist/maplibre-gl.css";

import { Map, Marker, NavigationControl, ScaleControl, setWorkerUrl } from "maplibre-gl";
import type { LngLat, Point, StyleSpecification } from "maplibre-gl";
import workerUrl from "maplibre-gl/dist/maplibre-gl-worker.mjs?worker&url";
import { useEffect, useRef, useState } from "react";
import type { Bounds, Picked } from "./scene";
import { POINT_LAYERS } from "./style";

setWorkerUrl(workerUrl);

interface Props {
  style: StyleSpecification;
  bounds?: Bounds | null;
  marker: LngLat | null;
  drawing: boolean;
  onClick: (place: LngLat, record: Picked | null) => void;
}

function recordAt(map: Map, { x, y }: Point): Picked | null {
  const layers = POINT_LAYERS.filter((id) => map.getLayer(id));
  const near = map.queryRenderedFeatures(
    [
      [x - 4, y - 4],
      [x + 4, y + 4],
    ],
    { layers },
  );
  const records = near.map(({ id, properties }) => ({ row: id, ...properties }) as Picked);
  // A record that is in use matters more than its duplicates.
  const rank = ({ status = 3 }: Picked) => (status === 1 ? -1 : status);
  return records.filter(({ row }) => row).sort((a, b) => rank(a) - rank(b))[0] ?? null;
}

/** The one component that owns a MapLibre map. */
export default function MapCanvas({ style, bounds, marker, drawing, onClick }: Props) {
  const container = useRef<HTMLDivElement>(null);
  const [map, setMap] = useState<Map | null>(null);

  useEffect(() => {
    const element = container.current as HTMLDivElement;
    const created = new Map({
      container: element,
      style: { version: 8, sources: {}, layers: [] },
      center: [10, 20],
      zoom: 1,
      dragRotate: false,
      maxPitch: 0,
    });
    created.addControl(new NavigationControl({ showCompass: false }));
    created.addControl(new ScaleControl(), "bottom-right");
    created.on("dataloading", () => element.setAttribute("aria-busy", "true"));
    created.on("idle", () => element.setAttribute("aria-busy", "false"));
    void created.once("load", () => setMap(created));
    return () => created.remove();
  }, []);

  useEffect(() => void map?.setStyle(style, { validate: false }), [map, style]);

  const [west, south, east, north] = bounds ?? [];
  useEffect(() => {
    if (west === undefined || south === undefined || east === undefined || north === undefined)
      return;
    const box: [number, number, number, number] = [
      west,
      Math.max(south, -80),
      east,
      Math.min(north, 84),
    ];
    map?.fitBounds(box, { padding: 36, maxZoom: 15, animate: false });
  }, [map, west, south, east, north]);

  useEffect(
    () =>
      map?.on("click", ({ lngLat, point }) => onClick(lngLat, recordAt(map, point))).unsubscribe,
    [map, onClick],
  );

  useEffect(() => {
    map?.getCanvas().classList.toggle("drawing", drawing);
    map?.doubleClickZoom[drawing ? "disable" : "enable"]();
  }, [map, drawing]);

  useEffect(() => {
    if (!map || !marker) return;
    const pin = new Marker({ color: "#1f2937", scale: 0.7 }).setLngLat(marker).addTo(map);
    return () => void pin.remove();
  }, [map, marker]);

  return <div ref={container} />;
}
