import type { Map } from "maplibre-gl";
import { useCallback, useEffect, useRef } from "react";
import type { Bounds } from "./scene";

const SMALLEST_PIXELS = 24;

export function useFocus(map: Map | null, focus?: Bounds) {
  const [west, south = 0, east = 0, north = 0] = focus ?? [];
  useEffect(() => {
    if (!map || west === undefined) return;
    const view = map.getBounds();
    const seen = view.contains([west, south]) && view.contains([east, north]);
    const pixels = map.project([west, south]).dist(map.project([east, north]));
    if (seen && (!pixels || pixels > SMALLEST_PIXELS)) return;
    const margin = pixels > SMALLEST_PIXELS ? 0 : 2 * (north - south);
    map.fitBounds(
      [west - margin, Math.max(south - margin, -85), east + margin, Math.min(north + margin, 85)],
      { padding: 60, maxZoom: pixels ? 14 : map.getZoom(), duration: 400 },
    );
  }, [map, west, south, east, north]);
}

type Box = [number, number, number, number];

const MARGINS = { top: 56, right: 44, bottom: 16, left: 36 };
const AT_ONCE = { maxZoom: 15, animate: false };
const MOST_ZOOM_LOST = 0.6;

const legendOf = (map: Map) =>
  map.getContainer().parentElement?.querySelector<HTMLElement>(".legend");
const cameraOf = (map: Map) =>
  [...map.getCenter().toArray(), map.getZoom()].map((one) => one.toFixed(5)).join();
const layoutOf = (map: Map) =>
  [map.getContainer(), legendOf(map)]
    .flatMap((one) => [one?.offsetWidth, one?.offsetHeight])
    .join();

/** Moves a fitted box out from under the legend, unless that would make it too small. */
function clearOfLegend(map: Map, box: Box) {
  const container = map.getContainer();
  const legend = legendOf(map);
  if (!legend) return;
  const left = legend.offsetLeft + legend.offsetWidth;
  const corner = map.project([box[0], box[1]]);
  const hidden = left - corner.x;
  if (hidden <= 0 || corner.y <= legend.offsetTop) return;
  if (hidden <= corner.x - MARGINS.left) return void map.panBy([-hidden, 0], AT_ONCE);
  const bottom = container.clientHeight - legend.offsetTop;
  const [best] = [{ left }, { bottom }]
    .map((side) => map.cameraForBounds(box, { ...AT_ONCE, padding: { ...MARGINS, ...side } }))
    .sort((a, b) => (b?.zoom ?? 0) - (a?.zoom ?? 0));
  if (best?.zoom && best.zoom > map.getZoom() - MOST_ZOOM_LOST) map.jumpTo(best);
}

/** Shows the whole box whenever it changes, and returns a function that does so again. */
export function useFit(map: Map | null, bounds: Bounds | null | undefined, paned: boolean) {
  const [west, south = 0, east = 0, north = 0] = bounds ?? [];
  const fitted = useRef<{ camera: string; layout: string }>(undefined);
  const fit = useCallback(() => {
    if (!map || west === undefined) return;
    const box: Box = [west, Math.max(south, -80), east, Math.min(north, 84)];
    fitted.current = undefined;
    map.resize().fitBounds(box, { ...AT_ONCE, padding: paned ? 8 : MARGINS });
    if (!paned) clearOfLegend(map, box);
    fitted.current = { camera: cameraOf(map), layout: layoutOf(map) };
  }, [map, west, south, east, north, paned]);
  useEffect(fit, [fit]);
  // The panel and the legend change size after a fit. A view that the user chose is left alone.
  useEffect(() => {
    if (!map) return;
    const refit = () => {
      const last = fitted.current;
      if (last?.camera === cameraOf(map) && last.layout !== layoutOf(map)) fit();
    };
    const listeners = (["resize", "styledata", "idle"] as const).map((name) => map.on(name, refit));
    return () => listeners.forEach((one) => one.unsubscribe());
  }, [map, fit]);
  return fit;
}
