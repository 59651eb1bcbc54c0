import { useQuery } from "@tanstack/react-query";
import type { FeatureCollection } from "geojson";
import { useMemo } from "react";
import { fetchJson, type Schemas } from "../api/client";
import { useSearchParam } from "../lib/useSearchParam";
import type { Scene } from "./scene";

/** The name of the feature that is chosen, on the map or in its table. */
export const useChosenFeature = () => useSearchParam("feature");

/** An analysis's polygons or points, for a scene. */
export function useFeatures(result: Schemas["Findings"] | null | undefined): Scene["features"] {
  const [chosen, choose] = useChosenFeature();
  const url = result?.files.find(({ name }) => name === result.features?.file)?.url;
  const { data } = useQuery({
    queryKey: [url],
    queryFn: () => fetchJson<FeatureCollection>(url ?? ""),
    enabled: !!url,
    staleTime: "static",
  });
  const title = result?.features?.title ?? "";
  const drawn = useMemo(() => data && { data, chosen }, [data, chosen]);
  return drawn && { drawn, title, choose };
}
