import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { http, unwrap, type Schemas } from "../api/client";
import { variableOf } from "../lib/layers";
import { asIntegrated } from "./data/sourceChoices";
import type { Study } from "./useStudy";

export const changesWithTime = ({ usedLayers }: Study) =>
  usedLayers.some(({ name }) => variableOf(name) !== name);

export const mayThinByTime = ({ dataset, section }: Study) =>
  !!dataset?.info?.date_column && section("sampling").thin !== "none";

/** Settings that the app hides are not sent: nobody could clear one that stopped the run. */
export function requestOf(study: Study): Schemas["RunCreate"] {
  const { dataset, usedLayers, files, draft } = study;
  const located = !dataset || !!dataset.info?.x_column;
  const spec = { ...study.spec };
  // Columns chosen for a table mean nothing once there are layers.
  if (located && usedLayers.length > 0) delete spec.predictors;
  if (!located) delete spec.spatial;
  if (!located || !changesWithTime(study)) delete spec.time;
  if (!mayThinByTime(study)) spec.sampling = { ...study.section("sampling"), thin_days: undefined };
  const ids = files.map(({ id }) => id);
  return {
    dataset_id: dataset?.id,
    layer_ids: located ? usedLayers.map(({ id }) => id) : [],
    spec: study.integrated
      ? asIntegrated(spec, ids, draft.sources)
      : { ...spec, integration: undefined },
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
