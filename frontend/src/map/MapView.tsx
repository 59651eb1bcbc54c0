import { Checkbox, Paper, Slider, Stack, Text } from "@mantine/core";
import type { LngLat } from "maplibre-gl";
import { lazy, Suspense, useMemo, useState, type ReactNode } from "react";
import { Fallback } from "../components/Fallback";
import { count } from "../lib/format";
import { useCountries } from "./basemap";
import { FoldLegend, PointLegend, RasterLegend } from "./legends";
import { PointValue } from "./PointValue";
import type { Scene } from "./scene";
import { styleOf } from "./style";

const MapCanvas = lazy(() => import("./MapCanvas"));
const NO_MAP = "The map cannot be drawn. It needs WebGL; the downloads open in any GIS.";

/** The map with its legend. `children` are controls that choose what it shows. */
export function MapView({ scene, children }: { scene: Scene; children?: ReactNode }) {
  const { raster, points, folds, presencesOnly } = scene;
  const [opacity, setOpacity] = useState(0.9);
  const [showPoints, setShowPoints] = useState(true);
  const [place, setPlace] = useState<LngLat | null>(null);
  const countries = useCountries();
  const style = useMemo(
    () =>
      styleOf(
        { raster, folds, presencesOnly, points: showPoints ? points : undefined },
        countries,
        opacity,
      ),
    [raster, folds, presencesOnly, points, showPoints, countries, opacity],
  );

  return (
    <section className="map" aria-label="Map">
      <Fallback message={NO_MAP}>
        <Suspense>
          <MapCanvas
            style={style}
            bounds={scene.bounds}
            marker={raster ? place : null}
            onClick={setPlace}
          />
        </Suspense>
      </Fallback>
      <Stack className="over-map" top={12} gap="xs" align="start">
        {children}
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
            {points && (
              <Checkbox
                size="xs"
                label="Show records"
                checked={showPoints}
                onChange={(event) => setShowPoints(event.target.checked)}
              />
            )}
            {points && showPoints && (!folds || folds.blocks) && (
              <PointLegend points={points} presencesOnly={presencesOnly} />
            )}
            {points && points.total > points.features.length && (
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
