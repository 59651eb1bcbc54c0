import type { Position } from "geojson";
import { Button, Group, Checkbox, Paper, Slider, Stack, Text } from "@mantine/core";
import type { LngLat } from "maplibre-gl";
import { lazy, Suspense, useMemo, useState, type ReactNode } from "react";
import { Fallback } from "../components/Fallback";
import { count } from "../lib/format";
import { useCountries } from "./basemap";
import { FoldLegend, OutlineLegend, PointLegend, RasterLegend, ResidualLegend } from "./legends";
import { PointValue } from "./PointValue";
import type { Picked, Scene } from "./scene";
import { styleOf } from "./style";

const MapCanvas = lazy(() => import("./MapCanvas"));
const NO_MAP = "The map cannot be drawn. It needs WebGL; the downloads open in any GIS.";

interface Props {
  scene: Scene;
  /** Controls that choose what it shows. */
  children?: ReactNode;
  /** While set, clicks draw a polygon. It is given null if the user gives up. */
  onDrawn?: (ring: Position[] | null) => void;
  describeRecord?: (record: Picked, close: () => void) => ReactNode;
}

/** The map with its legend. */
export function MapView({ scene, children, onDrawn, describeRecord }: Props) {
  const { raster, points, folds, residuals, presencesOnly, allPoints, statuses, outlines } = scene;
  const [opacity, setOpacity] = useState(0.9);
  const [showPoints, setShowPoints] = useState(true);
  const [place, setPlace] = useState<LngLat | null>(null);
  const [record, setRecord] = useState<Picked | null>(null);
  const [sketch, setSketch] = useState<Position[]>([]);
  if (!onDrawn && sketch.length) setSketch([]);
  const countries = useCountries();
  const style = useMemo(() => {
    const records = showPoints ? { points, allPoints } : {};
    const shown = { raster, folds, residuals, presencesOnly, statuses, outlines, ...records };
    return styleOf(shown, countries, opacity, sketch);
  }, [
    raster,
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
    sketch,
  ]);

  function click(at: LngLat, picked: Picked | null) {
    if (onDrawn)
      return setSketch([...sketch, [Number(at.lng.toFixed(5)), Number(at.lat.toFixed(5))]]);
    setPlace(at);
    setRecord(picked);
  }

  return (
    <section className="map" aria-label="Map">
      <Fallback message={NO_MAP}>
        <Suspense>
          <MapCanvas
            style={style}
            bounds={scene.bounds}
            marker={raster || (record && describeRecord) ? place : null}
            drawing={!!onDrawn}
            onClick={click}
          />
        </Suspense>
      </Fallback>
      <Stack className="over-map" top={12} gap="xs" align="start">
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
        {raster && place && (
          <PointValue map={raster} place={place} onClose={() => setPlace(null)} />
        )}
      </Stack>
      {(raster || points) && (
        <Paper
          className="over-map"
          bottom={12}
          w={232}
          p="sm"
          shadow="sm"
          aria-label="Legend"
          role="group"
        >
          <Stack gap={8}>
            {raster && (
              <>
                <RasterLegend map={raster} />
                <div>
                  <Text size="xs" c="dimmed">
                    Opacity. Click the map for a value.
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
