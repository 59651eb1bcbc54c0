import { useNavigate } from "react-router";
import { api, type Schemas } from "../../api/client";
import type { Settings } from "../useStudy";

/** Starts a run with another's data and settings, some sections replaced, and turns to it. */
export function useRunAgain({ project_id, dataset_id, layer_ids, spec, name }: Schemas["RunRead"]) {
  const navigate = useNavigate();
  const { mutate, isPending } = api.useMutation("post", "/api/v1/projects/{project_id}/runs", {
    onSuccess: ({ id }) => navigate({ search: `?run=${id}` }),
  });
  const start = (changes: Settings = {}) =>
    mutate({
      params: { path: { project_id } },
      body: { dataset_id, layer_ids, name, spec: { ...spec, ...changes } },
    });
  return { start, pending: isPending };
}
