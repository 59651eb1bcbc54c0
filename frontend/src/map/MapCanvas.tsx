import "maplibre-gl/dist/maplibre-gl.css";

import { useDebouncedCallback } from "@mantine/hooks";
import { IconFocusCentered } from "@tabler/icons-react";
import { Map, Marker, NavigationControl, ScaleControl, setWorkerUrl } from "maplibre-gl";
import type { LngLat, MapOptions, Point, StyleSpecification } from "maplibre-gl";
import workerUrl from "maplibre-gl/dist/maplibre-gl-worker.mjs?worker&url";
import { useEffect, useRef, useState } from "react";
import { useFit, useFocus } from "./camera";
import { PANE_AREAS, type Bounds, type Picked } from "./scene";
import { FEATURE_LAYERS, POINT_LAYERS } from "./style";

setWorkerUrl(workerUrl);

interface Props {
  style: StyleSpecification;
  bounds?: Bounds | null;
  marker: LngLat | null;
  /** Pixels at the right that the marker's card hides. */
  covered: number;
  /** Another style, shown over this part of the width. */
  left?: { style: StyleSpecification; percent: number };
  /** Two more styles, shown in maps of their own that move with this one. */
  ends?: { low: StyleSpecification; high: StyleSpecification };
  drawing: boolean;
  /** A box to bring into view, if it is not already easy to see. */
  focus?: Bounds;
  /** `features` are the names of those under the click, topmost first. */
  onClick: (place: LngLat, record: Picked | null, features: string[]) => void;
}

function featuresAt(map: Map, point: Point): string[] {
  const layers = FEATURE_LAYERS.filter((id) => map.getLayer(id));
  const found = map.queryRenderedFeatures(point, { layers });
  return [...new Set(found.map(({ properties }) => String(properties.name)))];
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

const DOUBLE_CLICK_MS = 250;
const FIT = "Zoom to the data";
const FLAT = { dragRotate: false, maxPitch: 0 };

function keepNorthUp(map: Map) {
  map.keyboard.disableRotation();
  map.touchZoomRotate.disableRotation();
}

/** Moves each of two maps with the other, until the function that it returns is called. */
function link(leader: Map, other: Map) {
  let copying = false;
  function copy(from: Map, to: Map) {
    if (copying) return;
    copying = true;
    to.jumpTo({ center: from.getCenter(), zoom: from.getZoom() });
    copying = false;
  }
  copy(leader, other);
  const links = [
    leader.on("move", () => copy(leader, other)),
    other.on("move", () => copy(other, leader)),
  ];
  return () => links.forEach((one) => one.unsubscribe());
}

type PlaceProps = Pick<Props, "marker" | "drawing" | "onClick">;

function usePlace(map: Map | null, { marker, drawing, onClick }: PlaceProps) {
  // A click waits for a second one, which zooms. Its card could otherwise open under that one.
  const unlessDouble = useDebouncedCallback(onClick, DOUBLE_CLICK_MS);
  useEffect(() => {
    if (!map) return;
    const answer = drawing ? onClick : unlessDouble;
    const listeners = [
      map.on("click", ({ lngLat, point }) =>
        answer(lngLat, recordAt(map, point), featuresAt(map, point)),
      ),
      map.on("dblclick", () => unlessDouble.cancel()),
    ];
    return () => listeners.forEach((one) => one.unsubscribe());
  }, [map, drawing, onClick, unlessDouble]);
  useEffect(() => {
    if (!map || !marker) return;
    const pin = new Marker({ color: "#1f2937", scale: 0.8 }).setLngLat(marker).addTo(map);
    return () => void pin.remove();
  }, [map, marker]);
}

interface LinkedProps extends PlaceProps {
  style: StyleSpecification;
  leader: Map;
  /** Its place in a grid. Without one it lies over the leader, and takes no input. */
  area?: string;
  clipPath?: string;
}

function Linked({ leader, style, area, clipPath, ...place }: LinkedProps) {
  const container = useRef<HTMLDivElement>(null);
  const [map, setMap] = useState<Map | null>(null);
  useEffect(() => {
    const options = { ...FLAT, interactive: !!area, attributionControl: false } as const;
    const created = open(container.current as HTMLDivElement, options, setMap);
    keepNorthUp(created);
    const unlink = link(leader, created);
    return () => {
      unlink();
      created.remove();
    };
  }, [leader, area]);
  useEffect(() => void map?.setStyle(style, { validate: false }), [map, style]);
  usePlace(area ? map : null, place);
  const css = area ? { gridArea: area } : ({ clipPath, pointerEvents: "none" } as const);
  return <div ref={container} aria-hidden={!area} style={css} />;
}

/** The one component that owns MapLibre maps. */
export default function MapCanvas(props: Props) {
  const { style, bounds, marker, covered, left, ends, drawing, onClick } = props;
  const container = useRef<HTMLDivElement>(null);
  const [map, setMap] = useState<Map | null>(null);

  useEffect(() => {
    const created = open(
      container.current as HTMLDivElement,
      { center: [10, 20], zoom: 1, attributionControl: { compact: false }, ...FLAT },
      setMap,
    );
    keepNorthUp(created);
    created.addControl(new NavigationControl({ showCompass: false }));
    created.addControl(new ScaleControl(), "bottom-right");
    return () => created.remove();
  }, []);

  useEffect(() => void map?.setStyle(style, { validate: false }), [map, style]);

  const fit = useFit(map, bounds, !!ends);
  useFocus(map, props.focus);
  usePlace(map, props);

  // Without a mouse, the arrow keys move the map and Enter clicks its centre.
  useEffect(() => {
    if (!map) return;
    const canvas = map.getCanvas();
    canvas.setAttribute("aria-label", "Map view. Arrow keys move it, and Enter picks its middle.");
    const press = ({ key }: KeyboardEvent) => {
      const centre = map.project(map.getCenter());
      if (key === "Enter") onClick(map.getCenter(), recordAt(map, centre), featuresAt(map, centre));
    };
    canvas.addEventListener("keydown", press);
    return () => canvas.removeEventListener("keydown", press);
  }, [map, onClick]);

  useEffect(() => {
    map?.getCanvas().classList.toggle("drawing", drawing);
    map?.doubleClickZoom[drawing ? "disable" : "enable"]();
  }, [map, drawing]);

  useEffect(() => {
    if (!map || !marker || !covered) return;
    const free = map.getContainer().clientWidth - covered;
    const hidden = map.project(marker).x - free;
    if (hidden > 0 && free > covered / 2) map.panBy([hidden + free / 4, 0], { duration: 300 });
  }, [map, marker, covered]);

  const linked = map && { leader: map, marker, drawing, onClick };
  return (
    <>
      <div ref={container} />
      {bounds && (
        <button type="button" className="map-fit" aria-label={FIT} title={FIT} onClick={fit}>
          <IconFocusCentered size={18} />
        </button>
      )}
      {linked && left && (
        <Linked {...linked} style={left.style} clipPath={`inset(0 ${100 - left.percent}% 0 0)`} />
      )}
      {linked && ends && <Linked {...linked} style={ends.low} area={PANE_AREAS[0]} />}
      {linked && ends && <Linked {...linked} style={ends.high} area={PANE_AREAS[2]} />}
    </>
  );
}
