import { useQuery } from "@tanstack/react-query";
import { http, unwrap } from "../api/client";
import type { Study } from "./useStudy";

/** The chosen records on the globe. Those that state no CRS may take the layers'. */
export function useRecordPoints({ dataset, usedLayers }: Study, wanted = true) {
  const layer_id = dataset?.info?.crs ? undefined : usedLayers[0]?.id;
  const params = { path: { dataset_id: dataset?.id ?? "" }, query: { layer_id } };
  return useQuery({
    queryKey: ["points", params, dataset?.options],
    queryFn: () => unwrap(http.GET("/api/v1/datasets/{dataset_id}/points", { params })),
    enabled: wanted && !!dataset?.info?.located,
    staleTime: "static",
  });
}
