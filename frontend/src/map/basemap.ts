import { useQuery } from "@tanstack/react-query";
import type { FeatureCollection, MultiPolygon, Polygon } from "geojson";
import { feature } from "topojson-client";
import countriesUrl from "world-atlas/countries-50m.json?url";
import { fetchJson } from "../api/client";
import { unbroken } from "../lib/geography";

type Topology = Parameters<typeof feature>[0];

async function loadCountries(): Promise<FeatureCollection> {
  const topology = await fetchJson<Topology>(countriesUrl);
  const countries = feature(topology, "countries") as unknown as FeatureCollection<
    Polygon | MultiPolygon
  >;
  for (const { geometry } of countries.features) {
    if (geometry.type === "Polygon") geometry.coordinates = geometry.coordinates.map(unbroken);
    else geometry.coordinates = geometry.coordinates.map((polygon) => polygon.map(unbroken));
  }
  return countries;
}

/** Bundled with the app, so that no third party learns where anyone is looking. */
export function useCountries() {
  return useQuery({ queryKey: ["countries"], queryFn: loadCountries, staleTime: "static" }).data;
}
