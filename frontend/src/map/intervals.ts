import type { Schemas } from "../api/client";
import type { Scene } from "./scene";

type MapRead = Schemas["MapRead"];

const ENDS = [
  ["2.5%", "Low (2.5%)"],
  ["mean", "Mean"],
  ["97.5%", "High (97.5%)"],
];
const LIMITS = [
  ["lower", "Lower limit"],
  ["expected", "Expected"],
  ["upper", "Upper limit"],
];

/** The three maps of the interval that `shown` belongs to, or else of the first one. */
export function intervalOf(maps: MapRead[], shown: MapRead | undefined): Scene["panes"] {
  const of = (shown?.interval ?? maps.find(({ interval }) => interval)?.interval)?.of;
  const [low, middle, high] = (of ? ENDS : LIMITS).map(([key, label = ""]) => {
    const raster = maps.find(({ name, interval }) =>
      of ? interval?.of === of && interval.end === key : name === key,
    );
    return raster && { raster, label };
  });
  return low && middle && high && [low, middle, high];
}

/** Wide maps are stacked, and tall ones stand in a row. */
export function paneLayout([west = 0, south = 0, east = 0, north = 0]: readonly number[]) {
  const width = (east - west) * Math.cos(((north + south) * Math.PI) / 360);
  return width > 1.4 * (north - south) ? "rows" : "columns";
}
