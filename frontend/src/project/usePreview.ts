import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { http, unwrap, type Schemas } from "../api/client";
import type { Study } from "./useStudy";

export function requestOf({ dataset, usedLayers, spec }: Study): Schemas["RunCreate"] {
  const located = !dataset || !!dataset.info?.x_column;
  // Columns chosen for a table mean nothing once there are layers.
  const withLayers = located && usedLayers.length > 0;
  return {
    dataset_id: dataset?.id,
    layer_ids: located ? usedLayers.map(({ id }) => id) : [],
    spec: withLayers ? { ...spec, predictors: undefined } : spec,
  };
}

/** Changes whenever the answer to a request about the study could. */
export const fingerprint = (study: Study) =>
  JSON.stringify([
    requestOf(study),
    study.dataset?.options,
    study.presentLayers.map(({ name, kind }) => name + kind),
  ]);

/** What a run would use. While it is worked out anew, the last one stays and is not `current`. */
export function usePreview(study: Study, wanted = true) {
  const { project, dataset } = study;
  const params = { path: { project_id: project.id } };
  const now = fingerprint(study);
  const [settled] = useDebouncedValue(now, 300);
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["preview", dataset?.id, now],
    queryFn: () =>
      unwrap(
        http.POST("/api/v1/projects/{project_id}/previews", { params, body: requestOf(study) }),
      ),
    enabled: wanted && project.can_edit && !!dataset && settled === now,
    placeholderData: (last, query) => (query?.queryKey[1] === dataset?.id ? last : undefined),
    staleTime: "static",
    gcTime: 60_000,
    refetchOnWindowFocus: false,
  });
  return { preview: data, current: !!data && !isPlaceholderData, error };
}
