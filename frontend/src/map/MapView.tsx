import "./map.css";

import type { Position } from "geojson";
import { Button, Group, Paper, Stack, Text } from "@mantine/core";
import type { LngLat } from "maplibre-gl";
import { lazy, Suspense, useMemo, useState, type ReactNode } from "react";
import { useLocation } from "react-router";
import { Fallback } from "../components/Fallback";
import { useScheme } from "../components/ThemeSwitch";
import { boundsOf } from "../lib/geography";
import { useSmallScreen } from "../lib/useSmallScreen";
import { useBasemap } from "./basemap";
import { paneLayout } from "./intervals";
import { Legend, USUAL_LOOK } from "./Legend";
import { PlaceCard, PointValue } from "./PointValue";
import { PANE_AREAS, type Picked, type Place, type Scene } from "./scene";
import { styleOf } from "./style";
import { SwipeHandle } from "./SwipeHandle";

const MapCanvas = lazy(() => import("./MapCanvas"));
// The width, with margins, of a card that explains a place.
const CARD_PIXELS = 410;
const NO_MAP = "The map cannot be drawn. It needs WebGL; the downloads open in any GIS.";

interface Props {
  scene: Scene;
  /** Controls that choose what it shows. */
  children?: ReactNode;
  /** While set, clicks draw a polygon. It is given null if the user gives up. */
  onDrawn?: (ring: Position[] | null) => void;
  describeRecord?: (record: Picked, close: () => void) => ReactNode;
  /** Says more about a clicked place than the map's value there. */
  describePlace?: (place: Place) => ReactNode;
}

/** The map with its legend. */
export function MapView({ scene, children, onDrawn, describeRecord, describePlace }: Props) {
  const { raster, points, folds, residuals, presencesOnly, allPoints, statuses, outlines } = scene;
  const [look, setLook] = useState(USUAL_LOOK);
  const scheme = useScheme();
  const [split, setSplit] = useState(50);
  const [place, setPlace] = useState<LngLat | null>(null);
  const [record, setRecord] = useState<Picked | null>(null);
  const [clickedName, setClickedName] = useState("");
  const [sketch, setSketch] = useState<Position[]>([]);
  if (!onDrawn && sketch.length) setSketch([]);
  const long = !!describePlace && !scene.panes;
  const cardOverPanel = useSmallScreen() && long;
  // A card that covers the panel would hide the page that a link leads to.
  const visit = useLocation().key;
  const [clickedIn, setClickedIn] = useState(visit);
  if (place && cardOverPanel && clickedIn !== visit) setPlace(null);
  const basemap = useBasemap();
  const { swipe, panes, features } = scene;
  const named = features?.drawn;
  const focus = useMemo(() => {
    const found = named?.data.features.find((one) => String(one.properties?.name) === named.chosen);
    return found && boundsOf(found.geometry);
  }, [named]);
  const [style, ends] = useMemo(() => {
    const records = look.records ? { points, allPoints } : {};
    const shown = { folds, residuals, presencesOnly, statuses, outlines, ...records };
    const drawn = (raster: Scene["raster"]) =>
      styleOf({ ...shown, raster }, basemap, { ...look, scheme }, sketch, named);
    return [
      drawn(raster),
      panes && { low: drawn(panes[0].raster), high: drawn(panes[2].raster) },
    ] as const;
  }, [
    raster,
    panes,
    folds,
    residuals,
    presencesOnly,
    points,
    allPoints,
    statuses,
    outlines,
    basemap,
    look,
    scheme,
    sketch,
    named,
  ]);
  const other = swipe?.raster;
  const otherStyle = useMemo(
    () => other && styleOf({ raster: other }, basemap, { ...look, scheme }, []),
    [other, basemap, look, scheme],
  );
  const clicked = place?.wrap();

  function click(at: LngLat, picked: Picked | null, names: string[]) {
    const corner = [Number(at.lng.toFixed(5)), Number(at.lat.toFixed(5))];
    if (onDrawn) return setSketch((corners) => [...corners, corner]);
    setPlace(at);
    setClickedIn(visit);
    setRecord(picked);
    // Where features overlap, each click goes on to the next.
    const name = names[(names.indexOf(named?.chosen ?? "") + 1) % names.length] ?? "";
    setClickedName(name);
    features?.choose(name);
  }

  return (
    <section
      className="map"
      aria-label="Map"
      onKeyDown={({ key }) => key === "Escape" && setPlace(null)}
      data-panes={panes && paneLayout(panes[1].raster.bounds)}
    >
      <Fallback message={NO_MAP}>
        <Suspense>
          <MapCanvas
            style={style}
            bounds={scene.bounds}
            marker={raster || (record && describeRecord) ? place : null}
            left={otherStyle && { style: otherStyle, percent: split }}
            ends={ends}
            focus={focus}
            covered={long && !cardOverPanel ? CARD_PIXELS : 0}
            drawing={!!onDrawn}
            onClick={click}
          />
        </Suspense>
      </Fallback>
      <div className="map-aim" aria-hidden>
        <span>
          Arrows move, + and − zoom, Enter {onDrawn ? "sets a corner" : "asks about this place"}
        </span>
      </div>
      {panes?.map(({ label }, at) => (
        <Paper key={label} className="pane-label" shadow="sm" style={{ gridArea: PANE_AREAS[at] }}>
          {label}
        </Paper>
      ))}
      {swipe && <SwipeHandle labels={swipe.labels} value={split} onChange={setSplit} />}
      <Stack className="over-map map-controls" top={12} gap="xs" align="start">
        {children}
        {onDrawn && (
          <Paper p="xs" shadow="sm">
            <Text size="sm" mb={6}>
              Click the map at each corner.
            </Text>
            <Group gap={6}>
              <Button
                size="xs"
                disabled={sketch.length < 3}
                onClick={() => onDrawn([...sketch, ...sketch.slice(0, 1)])}
              >
                Finish
              </Button>
              <Button
                size="xs"
                variant="default"
                disabled={!sketch.length}
                onClick={() => setSketch(sketch.slice(0, -1))}
              >
                Undo
              </Button>
              <Button size="xs" variant="default" onClick={() => onDrawn(null)}>
                Cancel
              </Button>
            </Group>
          </Paper>
        )}
        {record && describeRecord?.(record, () => setRecord(null))}
      </Stack>
      {raster && clicked && (
        <PlaceCard place={clicked} long={long} onClose={() => setPlace(null)}>
          {focus && clickedName === named?.chosen && (
            <Text size="sm" fw={600}>
              {clickedName}
            </Text>
          )}
          {swipe && <PointValue map={swipe.raster} place={clicked} label={swipe.labels[0]} />}
          {panes?.map(({ raster, label }) => (
            <PointValue key={label} map={raster} place={clicked} label={label} />
          )) ??
            describePlace?.(clicked) ?? (
              <PointValue map={raster} place={clicked} label={swipe?.labels[1]} />
            )}
        </PlaceCard>
      )}
      {(raster || points) && (
        <Legend
          scene={scene}
          look={look}
          onChange={setLook}
          answer={describePlace ? "reasons" : "a value"}
        />
      )}
    </section>
  );
}
