import "maplibre-gl/dist/maplibre-gl.css";

import { Map, Marker, NavigationControl, ScaleControl, setWorkerUrl } from "maplibre-gl";
import type { LngLat, MapOptions, Point, StyleSpecification } from "maplibre-gl";
import workerUrl from "maplibre-gl/dist/maplibre-gl-worker.mjs?worker&url";
import { useEffect, useRef, useState } from "react";
import type { Bounds, Picked } from "./scene";
import { POINT_LAYERS } from "./style";

setWorkerUrl(workerUrl);

interface Props {
  style: StyleSpecification;
  bounds?: Bounds | null;
  marker: LngLat | null;
  /** Pixels at the right that the marker's card hides. */
  covered: number;
  /** Another style, shown over this part of the width. */
  left?: { style: StyleSpecification; percent: number };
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

function open(container: HTMLElement, options: Partial<MapOptions>, onLoad: (map: Map) => void) {
  const style: StyleSpecification = { version: 8, sources: {}, layers: [] };
  const map = new Map({ container, style, ...options });
  map.on("dataloading", () => container.setAttribute("aria-busy", "true"));
  map.on("idle", () => container.setAttribute("aria-busy", "false"));
  void map.once("load", () => onLoad(map));
  return map;
}

/** A second map over the left of the first, which it follows. */
function Follower({ leader, style, percent }: { leader: Map } & NonNullable<Props["left"]>) {
  const container = useRef<HTMLDivElement>(null);
  const [map, setMap] = useState<Map | null>(null);
  useEffect(() => {
    const options = { interactive: false, attributionControl: false } as const;
    const created = open(container.current as HTMLDivElement, options, setMap);
    const follow = () => created.jumpTo({ center: leader.getCenter(), zoom: leader.getZoom() });
    const following = leader.on("move", follow);
    follow();
    return () => {
      following.unsubscribe();
      created.remove();
    };
  }, [leader]);
  useEffect(() => void map?.setStyle(style, { validate: false }), [map, style]);
  const clipPath = `inset(0 ${100 - percent}% 0 0)`;
  return <div ref={container} aria-hidden style={{ clipPath, pointerEvents: "none" }} />;
}

/** The one component that owns MapLibre maps. */
export default function MapCanvas(props: Props) {
  const { style, bounds, marker, covered, left, drawing, onClick } = props;
  const container = useRef<HTMLDivElement>(null);
  const [map, setMap] = useState<Map | null>(null);

  useEffect(() => {
    const created = open(
      container.current as HTMLDivElement,
      { center: [10, 20], zoom: 1, dragRotate: false, maxPitch: 0 },
      setMap,
    );
    created.keyboard.disableRotation();
    created.touchZoomRotate.disableRotation();
    created.addControl(new NavigationControl({ showCompass: false }));
    created.addControl(new ScaleControl(), "bottom-right");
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
    const padding = { top: 56, right: 36, bottom: 16, left: 36 };
    map?.fitBounds(box, { padding, maxZoom: 15, animate: false });
  }, [map, west, south, east, north]);

  useEffect(
    () =>
      map?.on("click", ({ lngLat, point }) => onClick(lngLat, recordAt(map, point))).unsubscribe,
    [map, onClick],
  );

  // Without a mouse, the arrow keys move the map and Enter clicks its centre.
  useEffect(() => {
    if (!map) return;
    const canvas = map.getCanvas();
    const press = ({ key }: KeyboardEvent) =>
      key === "Enter" && onClick(map.getCenter(), recordAt(map, map.project(map.getCenter())));
    canvas.addEventListener("keydown", press);
    return () => canvas.removeEventListener("keydown", press);
  }, [map, onClick]);

  useEffect(() => {
    map?.getCanvas().classList.toggle("drawing", drawing);
    map?.doubleClickZoom[drawing ? "disable" : "enable"]();
  }, [map, drawing]);

  useEffect(() => {
    if (!map || !marker) return;
    const pin = new Marker({ color: "#1f2937", scale: 0.7 }).setLngLat(marker).addTo(map);
    return () => void pin.remove();
  }, [map, marker]);

  useEffect(() => {
    if (!map || !marker || !covered) return;
    const free = map.getContainer().clientWidth - covered;
    const hidden = map.project(marker).x - free;
    if (hidden > 0 && free > covered / 2) map.panBy([hidden, 0], { duration: 300 });
  }, [map, marker, covered]);

  return (
    <>
      <div ref={container} />
      {map && left && <Follower leader={map} {...left} />}
    </>
  );
}
