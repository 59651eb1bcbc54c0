import { useQuery } from "@tanstack/react-query";
import type { Feature, FeatureCollection, MultiPolygon, Polygon } from "geojson";
import type { ExpressionSpecification, LayerSpecification } from "maplibre-gl";
import { feature } from "topojson-client";
import countriesUrl from "world-atlas/countries-50m.json?url";
import { fetchJson } from "../api/client";
import { labelPlace, unbroken } from "../lib/geography";
import { FONTS } from "../theme";
import type { Bounds } from "./scene";

type Topology = Parameters<typeof feature>[0];
type Country = Feature<Polygon | MultiPolygon>;

export interface Basemap {
  countries: FeatureCollection;
  names: FeatureCollection;
}

/** Only the ground follows the theme. Data have the same colours on both. */
export const GROUNDS = {
  light: { sea: "#d5e3ec", land: "#f7f5f0", border: "#8a949e", ink: "#374151", blockOpacity: 0.3 },
  // Not darker, or the dark ends of the ramps would be lost in it.
  dark: { sea: "#222d38", land: "#454c54", border: "#8a949e", ink: "#ffffff", blockOpacity: 0.6 },
};

export type Ground = (typeof GROUNDS)["light"];

const polygonsOf = ({ geometry }: Country) =>
  geometry.type === "Polygon" ? [geometry.coordinates] : geometry.coordinates;

function nameOf(country: Country): Feature {
  const { at, area } = labelPlace(polygonsOf(country).map(([outer = []]) => outer));
  // About the zoom at which the country is 50 pixels across.
  const zoom = Math.min(7, Math.round(Math.log2(35 / Math.sqrt(area))));
  const properties = { ...country.properties, area, zoom, x: at[0], y: at[1] };
  return { type: "Feature", properties, geometry: { type: "Point", coordinates: at } };
}

async function load(): Promise<Basemap> {
  const topology = await fetchJson<Topology>(countriesUrl);
  const { features } = feature(topology, "countries") as unknown as { features: Country[] };
  for (const polygon of features.flatMap(polygonsOf))
    polygon.forEach((ring, at) => (polygon[at] = unbroken(ring)));
  return {
    countries: { type: "FeatureCollection", features },
    names: { type: "FeatureCollection", features: features.map(nameOf) },
  };
}

/** Bundled with the app, so that no third party learns where anyone is looking. */
export function useBasemap() {
  return useQuery({ queryKey: ["basemap"], queryFn: load, staleTime: "static" }).data;
}

/** Countries' names, but for those within `clear`. */
export function namesLayer({ ink, land }: Ground, clear?: Bounds): LayerSpecification {
  const [west = 0, south = 0, east = 0, north = 0] = clear ?? [];
  const outside: ExpressionSpecification = [
    "any",
    [">", ["%", ["+", ["get", "x"], 720 - west], 360], east - west],
    ["<", ["get", "y"], south],
    [">", ["get", "y"], north],
  ];
  return {
    id: "names",
    type: "symbol",
    source: "names",
    filter: ["all", [">=", ["zoom"], ["get", "zoom"]], outside],
    layout: {
      "text-field": ["get", "name"],
      "text-font": FONTS,
      "text-size": ["interpolate", ["linear"], ["zoom"], 1, 10, 6, 13],
      "text-max-width": 7,
      "text-padding": 6,
      "symbol-sort-key": ["-", ["get", "area"]],
    },
    paint: {
      "text-color": ink,
      "text-halo-color": land,
      "text-halo-width": 1.5,
    },
  };
}
