import type { FeatureCollection, Geometry } from "geojson";
import type { Schemas } from "../api/client";

/** West, south, east, north. */
export type Bounds = readonly number[];

export interface Place {
  lng: number;
  lat: number;
}

/** Everything that the map shows. Pages describe it; only MapView talks to MapLibre. */
export interface Scene {
  raster?: Schemas["MapRead"] | null;
  /** Another map, shown to the left of a line that the user moves. */
  swipe?: { raster: Schemas["MapRead"]; labels: [string, string] };
  /** The ends of an interval, shown to each side of `raster`, which is the middle one. */
  panes?: [Pane, Pane, Pane];
  points?: Schemas["PointCollection"];
  /** Leaves out zeros, which would hide a result. */
  presencesOnly?: boolean;
  /** What the marked records found, where that is not simply presence. */
  found?: string;
  folds?: { by: "fold" | "held_out_part"; count: number; blocks?: FeatureCollection };
  /** Colours `points` by their residual. */
  residuals?: boolean;
  bounds?: Bounds | null;
  /** The address of tiles with every record, where `points` is only a sample. */
  allPoints?: string;
  /** Whether `points` carry their status in a preview. */
  statuses?: boolean;
  outlines?: Outline[];
  /** Named polygons or points, each of which stands for a row of a table. */
  features?: { drawn: DrawnFeatures; title: string; choose: (name: string) => void };
}

export interface DrawnFeatures {
  data: FeatureCollection;
  chosen: string | null;
}

export const FEATURE_COLOUR = "#1f2937";
export const CHOSEN_COLOUR = "#e8590c";

interface Pane {
  raster: Schemas["MapRead"];
  label: string;
}

export const PANE_AREAS = ["a", "b", "c"];

export interface Outline {
  kind: keyof typeof OUTLINES;
  geometry: Geometry;
}

export const OUTLINES = {
  training: { label: "Training area", colour: "#0b6e4f" },
  map: { label: "Mapped area", colour: "#332288" },
  zone: { label: "Drawn zones", colour: "#882255" },
  filter: { label: "Filter", colour: "#882255" },
};

/** By a preview's status code. */
export const STATUSES = [
  { label: "Used", colour: "#e8590c" },
  { label: "Doubtful, but used", colour: "#ffd43b" },
  { label: "Left out", colour: "#1f2937" },
  { label: "Background", colour: "#4dabf7" },
] as const;

export const LEFT_OUT = 2;

/** A record that was clicked. */
export interface Picked {
  row: number;
  status?: number;
  reason?: number;
}

// Paul Tol's muted scheme, and black. Blocks carry their number too.
// prettier-ignore
const FOLD_COLOURS = ["#332288", "#88ccee", "#44aa99", "#117733", "#999933", "#ddcc77", "#cc6677", "#882255", "#aa4499", "#222222"];
export const NO_FOLD_COLOUR = "#aab0b6";
export const PRESENCE_COLOUR = "#e8590c";
export const UNSAMPLED_COLOUR = "#f4a878";
export const ZERO_COLOUR = "#ffffff";

/** For residuals of −1, 0 and 1. */
export const RESIDUAL_COLOURS = ["#2166ac", "#f7f7f7", "#b2182b"] as const;

/** A range map whose legend has a threshold is cut anew from the suitability. */
export const recutQuery = ({ legend }: Schemas["MapRead"]) =>
  legend.kind === "classes" && legend.threshold != null ? `&threshold=${legend.threshold}` : "";

export function foldColour(fold: number): string {
  return FOLD_COLOURS[(fold - 1) % FOLD_COLOURS.length] ?? NO_FOLD_COLOUR;
}
