import type { FeatureCollection } from "geojson";
import type { Schemas } from "../api/client";

/** West, south, east, north. */
export type Bounds = readonly number[];

/** Everything that the map shows. Pages describe it; only MapView talks to MapLibre. */
export interface Scene {
  raster?: Schemas["MapRead"] | null;
  points?: Schemas["PointCollection"];
  /** Leaves out zeros, which would hide a result. */
  presencesOnly?: boolean;
  folds?: { by: "fold" | "held_out_part"; count: number; blocks?: FeatureCollection };
  bounds?: Bounds | null;
}

// Paul Tol's muted scheme, and black. Blocks carry their number too.
// prettier-ignore
const FOLD_COLOURS = ["#332288", "#88ccee", "#44aa99", "#117733", "#999933", "#ddcc77", "#cc6677", "#882255", "#aa4499", "#222222"];
export const NO_FOLD_COLOUR = "#aab0b6";
export const PRESENCE_COLOUR = "#e8590c";
export const ZERO_COLOUR = "#ffffff";

export function foldColour(fold: number): string {
  return FOLD_COLOURS[(fold - 1) % FOLD_COLOURS.length] ?? NO_FOLD_COLOUR;
}
