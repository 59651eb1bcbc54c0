import type { FeatureCollection, Position } from "geojson";
import type { ExpressionSpecification, LayerSpecification, StyleSpecification } from "maplibre-gl";
import { FONTS } from "../theme";
import { GROUNDS, namesLayer, type Basemap, type Ground } from "./basemap";
import type { Look } from "./Legend";
import {
  CHOSEN_COLOUR,
  FEATURE_COLOUR,
  foldColour,
  NO_FOLD_COLOUR,
  OUTLINES,
  recutQuery,
  RESIDUAL_COLOURS,
  STATUSES,
  PRESENCE_COLOUR,
  UNSAMPLED_COLOUR,
  ZERO_COLOUR,
  type Bounds,
  type DrawnFeatures,
  type Scene,
} from "./scene";

const NOTHING: FeatureCollection = { type: "FeatureCollection", features: [] };
const FEW_PRESENCES = 150;
const IS_PRESENCE: ExpressionSpecification = ["==", ["get", "presence"], 1];
const IS_BACKGROUND: ExpressionSpecification = ["==", ["get", "status"], 3];

function byFold({ by, count }: NonNullable<Scene["folds"]>) {
  const cases = Array.from({ length: count }, (_, index) => [index + 1, foldColour(index + 1)]);
  return [
    "match",
    ["get", by],
    ...cases.flat(),
    NO_FOLD_COLOUR,
  ] as unknown as ExpressionSpecification;
}

function blockLayers(folds: NonNullable<Scene["folds"]>, ground: Ground): LayerSpecification[] {
  const source = "blocks";
  return [
    {
      id: source,
      type: "fill",
      source,
      paint: { "fill-color": byFold(folds), "fill-opacity": ground.blockOpacity },
    },
    { id: "block-edges", type: "line", source, paint: { "line-color": "#fff", "line-width": 1 } },
    {
      id: "block-numbers",
      type: "symbol",
      source,
      layout: {
        "text-field": folds.count > 1 ? ["to-string", ["get", folds.by]] : "",
        "text-size": 11,
        "text-font": FONTS,
      },
      paint: { "text-color": ground.ink, "text-halo-color": ground.land, "text-halo-width": 1 },
    },
  ];
}

export const POINT_LAYERS = ["points", "all presences", "all zeros"];
const radius = (size: number, background = size * 0.35): ExpressionSpecification => [
  "case",
  IS_PRESENCE,
  size,
  IS_BACKGROUND,
  background,
  size * 0.6,
];

function pointLayer({ folds, points, presencesOnly, statuses }: Scene): LayerSpecification {
  // Many dots must be small, or they would hide the prediction under them.
  const presences = points?.features.filter(({ properties }) => properties?.presence === 1);
  const crowded = presencesOnly && (presences?.length ?? 0) > FEW_PRESENCES;
  const status: ExpressionSpecification = ["coalesce", ["get", "status"], 0];
  const plain: ExpressionSpecification = ["case", IS_PRESENCE, PRESENCE_COLOUR, ZERO_COLOUR];
  const [, doubtful, leftOut, background] = STATUSES;
  return {
    id: "points",
    type: "circle",
    source: "points",
    filter: presencesOnly ? IS_PRESENCE : true,
    // A record that is used must not hide under its own duplicates.
    layout: {
      "circle-sort-key": ["match", status, 1, 4, 2, 1, 3, 0, ["+", 2, ["get", "presence"]]],
    },
    paint: {
      "circle-radius": [
        "interpolate",
        ["linear"],
        ["zoom"],
        3,
        radius(statuses ? 3.2 : crowded ? 1.5 : 2.6),
        10,
        radius(5, 3.5),
      ],
      "circle-color":
        folds && !folds.blocks
          ? byFold(folds)
          : ["match", status, 1, doubtful.colour, 2, leftOut.colour, 3, background.colour, plain],
      "circle-opacity": ["match", status, 3, 0.85, 1],
      "circle-stroke-color": [
        "case",
        ["any", ["==", status, 2], ["all", IS_PRESENCE, ["!=", status, 1]]],
        "#ffffff",
        "#374151",
      ],
      "circle-stroke-width": ["match", status, 3, 0, crowded ? 0.5 : 0.7],
    },
  };
}

function residualLayer(): LayerSpecification {
  const [over, right, under] = RESIDUAL_COLOURS;
  const residual: ExpressionSpecification = ["get", "residual"];
  return {
    id: "points",
    type: "circle",
    source: "points",
    layout: { "circle-sort-key": ["+", ["abs", residual], ["*", 100, ["get", "presence"]]] },
    paint: {
      "circle-radius": ["interpolate", ["linear"], ["zoom"], 3, radius(4), 10, radius(7)],
      "circle-color": ["interpolate", ["linear"], residual, -100, over, 0, right, 100, under],
      "circle-stroke-color": "#374151",
      "circle-stroke-width": ["case", IS_PRESENCE, 0.7, 0],
    },
  };
}

function allPointLayers(source: string): LayerSpecification[] {
  return (["zeros", "presences"] as const).map((name) => ({
    id: `all ${name}`,
    type: "circle",
    source,
    "source-layer": name,
    paint: {
      "circle-radius": ["interpolate", ["linear"], ["zoom"], 3, 1.8, 10, 3.5],
      "circle-color": name === "zeros" ? NO_FOLD_COLOUR : UNSAMPLED_COLOUR,
    },
  }));
}

function outlinesOf({ outlines = [] }: Scene, sketch: Position[]): FeatureCollection {
  const corners = [...sketch, ...sketch.slice(0, 1)];
  const { colour } = OUTLINES.filter;
  const drawn = [
    ...outlines.map(({ kind, geometry }) => ({ geometry, properties: OUTLINES[kind] })),
    { geometry: { type: "LineString" as const, coordinates: corners }, properties: { colour } },
    { geometry: { type: "MultiPoint" as const, coordinates: sketch }, properties: { colour } },
  ];
  return { type: "FeatureCollection", features: drawn.map((one) => ({ type: "Feature", ...one })) };
}

const OUTLINE_LAYERS: LayerSpecification[] = [
  {
    id: "outline-halo",
    type: "line",
    source: "outlines",
    paint: { "line-color": "#fff", "line-width": 4, "line-opacity": 0.7 },
  },
  {
    id: "outlines",
    type: "line",
    source: "outlines",
    paint: { "line-color": ["get", "colour"], "line-width": 2 },
  },
  {
    id: "corners",
    type: "circle",
    source: "outlines",
    filter: ["==", ["geometry-type"], "Point"],
    paint: { "circle-color": ["get", "colour"], "circle-radius": 4 },
  },
];

export const FEATURE_LAYERS = ["feature points", "feature areas"];

function featureLayers({ data, chosen }: DrawnFeatures): LayerSpecification[] {
  const source = "features";
  const isChosen: ExpressionSpecification = ["==", ["to-string", ["get", "name"]], chosen ?? ""];
  const isPoint: ExpressionSpecification = ["==", ["geometry-type"], "Point"];
  const line = (id: string, colour: string, width: number, filter: ExpressionSpecification) =>
    ({
      id,
      type: "line",
      source,
      filter,
      paint: { "line-color": colour, "line-width": width },
    }) as const;
  // Thick outlines of many small zones would hide the map.
  const width = data.features.length > 300 ? 0.4 : 1.2;
  return [
    { id: "feature areas", type: "fill", source, paint: { "fill-opacity": 0 } },
    line("feature halos", "#ffffffaa", 2.4 * width, ["!", isPoint]),
    line("feature edges", FEATURE_COLOUR, width, ["!", isPoint]),
    line("chosen halo", "#ffffff", 6, isChosen),
    line("chosen edge", CHOSEN_COLOUR, 3, isChosen),
    {
      id: "feature points",
      type: "circle",
      source,
      filter: isPoint,
      layout: { "circle-sort-key": ["case", isChosen, 1, 0] },
      paint: {
        "circle-radius": ["case", isChosen, 9, 5],
        "circle-color": ["case", isChosen, CHOSEN_COLOUR, FEATURE_COLOUR],
        "circle-stroke-color": "#ffffff",
        "circle-stroke-width": 2,
      },
    },
  ];
}

/** The whole style, from which MapLibre works out what has changed. */
export function styleOf(
  scene: Scene,
  basemap: Basemap | undefined,
  { opacity, hatched, names, scheme }: Look & { scheme: "light" | "dark" },
  sketch: Position[],
  features?: DrawnFeatures,
): StyleSpecification {
  const { raster, points, folds, allPoints } = scene;
  const ground = GROUNDS[scheme];
  const attribution = "Natural Earth";
  const sources: StyleSpecification["sources"] = {
    countries: { type: "geojson", data: basemap?.countries ?? NOTHING, attribution },
    names: { type: "geojson", data: basemap?.names ?? NOTHING },
    points: { type: "geojson", data: (points as FeatureCollection | undefined) ?? NOTHING },
    blocks: { type: "geojson", data: folds?.blocks ?? NOTHING },
    outlines: { type: "geojson", data: outlinesOf(scene, sketch) },
  };
  const layers: LayerSpecification[] = [
    { id: "sea", type: "background", paint: { "background-color": ground.sea } },
    { id: "land", type: "fill", source: "countries", paint: { "fill-color": ground.land } },
  ];
  function addTiles(id: string, bounds: Bounds, resampling: "nearest" | "linear") {
    const [west = -180, south = -90, east = 180, north = 90] = bounds;
    sources[id] = {
      type: "raster",
      tiles: [location.origin + id],
      tileSize: 256,
      bounds: east > 180 ? [-180, south, 180, north] : [west, south, east, north],
    };
    const paint = {
      "raster-opacity": opacity,
      "raster-fade-duration": 0,
      "raster-resampling": resampling,
    };
    layers.push({ id, type: "raster", source: id, paint });
  }
  if (raster) {
    // A layer's colours change with its kind, and a result's detail with the project's sensitivity.
    const tiles = `/tiles/{z}/{x}/{y}.png?${encodeURIComponent(raster.file ?? raster.legend.kind)}`;
    addTiles(raster.url + tiles + recutQuery(raster), raster.bounds, "nearest");
    if (hatched && raster.hatching_url)
      addTiles(raster.hatching_url + tiles, raster.bounds, "linear");
  }
  const borders = { "line-color": ground.border, "line-width": 0.6 };
  layers.push({ id: "borders", type: "line", source: "countries", paint: borders });
  layers.push(namesLayer(ground, names ? undefined : raster?.bounds));
  if (folds) layers.push(...blockLayers(folds, ground));
  if (features) {
    sources.features = { type: "geojson", data: features.data };
    layers.push(...featureLayers(features));
  }
  if (allPoints) {
    sources[allPoints] = { type: "vector", tiles: [location.origin + allPoints], maxzoom: 16 };
    layers.push(...allPointLayers(allPoints));
  }
  const records = scene.residuals ? residualLayer() : pointLayer(scene);
  return { version: 8, sources, layers: [...layers, records, ...OUTLINE_LAYERS] };
}
