import type { FeatureCollection } from "geojson";
import type { ExpressionSpecification, LayerSpecification, StyleSpecification } from "maplibre-gl";
import { foldColour, NO_FOLD_COLOUR, PRESENCE_COLOUR, ZERO_COLOUR, type Scene } from "./scene";

const NOTHING: FeatureCollection = { type: "FeatureCollection", features: [] };
const IS_PRESENCE: ExpressionSpecification = ["==", ["get", "presence"], 1];

function byFold({ by, count }: NonNullable<Scene["folds"]>) {
  const cases = Array.from({ length: count }, (_, index) => [index + 1, foldColour(index + 1)]);
  return [
    "match",
    ["get", by],
    ...cases.flat(),
    NO_FOLD_COLOUR,
  ] as unknown as ExpressionSpecification;
}

function blockLayers(folds: NonNullable<Scene["folds"]>): LayerSpecification[] {
  const source = "blocks";
  return [
    {
      id: source,
      type: "fill",
      source,
      paint: { "fill-color": byFold(folds), "fill-opacity": 0.3 },
    },
    { id: "block-edges", type: "line", source, paint: { "line-color": "#fff", "line-width": 1 } },
    {
      id: "block-numbers",
      type: "symbol",
      source,
      layout: {
        "text-field": ["to-string", ["get", folds.by]],
        "text-size": 11,
        "text-font": ["sans-serif"],
      },
      paint: { "text-color": "#374151", "text-halo-color": "#ffffffaa", "text-halo-width": 1 },
    },
  ];
}

function pointLayer({ folds, presencesOnly }: Scene): LayerSpecification {
  const radius = (size: number): ExpressionSpecification => ["case", IS_PRESENCE, size, size * 0.6];
  return {
    id: "points",
    type: "circle",
    source: "points",
    filter: presencesOnly ? IS_PRESENCE : true,
    layout: { "circle-sort-key": ["get", "presence"] },
    paint: {
      "circle-radius": ["interpolate", ["linear"], ["zoom"], 3, radius(2.6), 10, radius(5)],
      "circle-color":
        folds && !folds.blocks
          ? byFold(folds)
          : ["case", IS_PRESENCE, PRESENCE_COLOUR, ZERO_COLOUR],
      "circle-stroke-color": ["case", IS_PRESENCE, "#ffffff", "#374151"],
      "circle-stroke-width": 0.7,
    },
  };
}

/** The whole style, from which MapLibre works out what has changed. */
export function styleOf(
  scene: Scene,
  countries: FeatureCollection | undefined,
  opacity: number,
): StyleSpecification {
  const { raster, points, folds } = scene;
  const attribution = "Natural Earth";
  const sources: StyleSpecification["sources"] = {
    countries: { type: "geojson", data: countries ?? NOTHING, attribution },
    points: { type: "geojson", data: (points as FeatureCollection | undefined) ?? NOTHING },
    blocks: { type: "geojson", data: folds?.blocks ?? NOTHING },
  };
  const layers: LayerSpecification[] = [
    { id: "sea", type: "background", paint: { "background-color": "#d5e3ec" } },
    { id: "land", type: "fill", source: "countries", paint: { "fill-color": "#f7f5f0" } },
  ];
  if (raster) {
    // A layer's colours change with its kind, and a result's detail with the project's sensitivity.
    const id = `${raster.url}/tiles/{z}/{x}/{y}.png?${raster.file ?? raster.legend.kind}`;
    const [west = -180, south = -90, east = 180, north = 90] = raster.bounds;
    sources[id] = {
      type: "raster",
      tiles: [location.origin + id],
      tileSize: 256,
      bounds: east > 180 ? [-180, south, 180, north] : [west, south, east, north],
    };
    const paint = { "raster-opacity": opacity, "raster-fade-duration": 0 };
    layers.push({
      id,
      type: "raster",
      source: id,
      paint: { ...paint, "raster-resampling": "nearest" },
    });
  }
  const borders = { "line-color": "#8a949e", "line-width": 0.6 };
  layers.push({ id: "borders", type: "line", source: "countries", paint: borders });
  if (folds) layers.push(...blockLayers(folds));
  return { version: 8, sources, layers: [...layers, pointLayer(scene)] };
}
