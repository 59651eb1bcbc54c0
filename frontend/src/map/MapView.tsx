import type { Position } from "geojson";
import { Button, Group, Checkbox, Paper, Slider, Stack, Text } from "@mantine/core";
import type { LngLat } from "maplibre-gl";
import { lazy, Suspense, useMemo, useState, type ReactNode } from "react";
import { Fallback } from "../components/Fallback";
import { count } from "../lib/format";
import { boundsOf } from "../lib/geography";
import { useCountries } from "./basemap";
import { paneLayout } from "./intervals";
import {
  FoldLegend,
  HatchingLegend,
  OutlineLegend,
  PointLegend,
  RasterLegend,
  ResidualLegend,
} from "./legends";
import { PlaceCard, PointValue } from "./PointValue";
import { PANE_AREAS, type Picked, type Place, type Scene } from "./scene";
import { styleOf } from "./style";
import { SwipeHandle } from "./SwipeHandle";

const MapCanvas = lazy(() => import("./MapCanvas"));
// The width, with margins, of a card that explains a place.
const CARD_PIXELS = 380;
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
  const [opacity, setOpacity] = useState(0.9);
  const [hatched, setHatched] = useState(true);
  const [split, setSplit] = useState(50);
  const [showPoints, setShowPoints] = useState(true);
  const [place, setPlace] = useState<LngLat | null>(null);
  const [record, setRecord] = useState<Picked | null>(null);
  const [clickedName, setClickedName] = useState("");
  const [sketch, setSketch] = useState<Position[]>([]);
  if (!onDrawn && sketch.length) setSketch([]);
  const countries = useCountries();
  const { swipe, panes, features } = scene;
  const named = features?.drawn;
  const focus = useMemo(() => {
    const found = named?.data.features.find((one) => String(one.properties?.name) === named.chosen);
    return found && boundsOf(found.geometry);
  }, [named]);
  const [style, ends] = useMemo(() => {
    const records = showPoints ? { points, allPoints } : {};
    const shown = { folds, residuals, presencesOnly, statuses, outlines, ...records };
    const drawn = (raster: Scene["raster"]) =>
      styleOf({ ...shown, raster }, countries, { opacity, hatched }, sketch, named);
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
    showPoints,
    countries,
    opacity,
    hatched,
    sketch,
    named,
  ]);
  const other = swipe?.raster;
  const otherStyle = useMemo(
    () => other && styleOf({ raster: other }, countries, { opacity, hatched }, []),
    [other, countries, opacity, hatched],
  );
  const clicked = place?.wrap();

  function click(at: LngLat, picked: Picked | null, names: string[]) {
    if (onDrawn)
      return setSketch([...sketch, [Number(at.lng.toFixed(5)), Number(at.lat.toFixed(5))]]);
    setPlace(at);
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
            covered={describePlace ? CARD_PIXELS : 0}
            drawing={!!onDrawn}
            onClick={click}
          />
        </Suspense>
      </Fallback>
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
        <PlaceCard place={clicked} onClose={() => setPlace(null)}>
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
        <Paper
          className="over-map legend"
          bottom={12}
          p="sm"
          shadow="sm"
          aria-label="Legend"
          role="group"
        >
          <Stack gap={8}>
            {raster && (
              <>
                <RasterLegend map={raster} title={panes && raster.interval?.of} />
                {raster.hatching_url && <HatchingLegend shown={hatched} onChange={setHatched} />}
                <div>
                  <Text size="xs" c="dimmed">
                    Opacity. Click the map for {describePlace ? "reasons" : "a value"}.
                  </Text>
                  <Slider
                    size="sm"
                    min={0}
                    max={1}
                    step={0.05}
                    label={null}
                    thumbLabel="Opacity"
                    value={opacity}
                    onChange={setOpacity}
                  />
                </div>
              </>
            )}
            {folds && <FoldLegend folds={folds} />}
            {residuals && <ResidualLegend />}
            {points && (
              <Checkbox
                size="xs"
                label="Show records"
                checked={showPoints}
                onChange={(event) => setShowPoints(event.target.checked)}
              />
            )}
            {points && showPoints && !residuals && (!folds || folds.blocks) && (
              <PointLegend scene={scene} />
            )}
            {features && (
              <Text size="xs" c="dimmed">
                {features.title}: click one to find its row.
              </Text>
            )}
            {outlines && <OutlineLegend outlines={outlines} />}
            {points && !allPoints && points.total > points.features.length && (
              <Text size="xs" c="dimmed">
                A sample of {count(points.features.length)} of {count(points.total)} points is
                drawn.
              </Text>
            )}
          </Stack>
        </Paper>
      )}
    </section>
  );
}
