import { ALL, api, retryDelay } from "../../api/client";
import { useView } from "../../lib/useSearchParam";
import { NOTHING_CHOSEN, useAnalysesOf } from "../analyses/useAnalyses";
import { isActive, type Study } from "../useStudy";

const KINDS = new Map([
  ["Richness", ["richness"]],
  ["Priorities", ["priorities"]],
]);

/** A project's batches, the one that is shown (by default the newest), and its open tab. */
export function useBatches(study: Study) {
  const [view, change] = useView();
  const all = api.useQuery("get", "/api/v1/projects/{project_id}/batches", {
    params: { path: { project_id: study.project.id }, query: ALL },
  });
  const listed = all.data?.items ?? [];
  const id = (listed.find(({ id }) => id === view.get("batch")) ?? listed[0])?.id;
  const detail = api.useQuery(
    "get",
    "/api/v1/batches/{batch_id}",
    { params: { path: { batch_id: id ?? "" } } },
    {
      enabled: !!id,
      refetchInterval: ({ state }) => (isActive(state.data) ? 2000 : retryDelay(state.error)),
    },
  );
  const tab = view.get("many") ?? "";
  const analyses = useAnalysesOf(study, KINDS.get(tab) ?? [], ({ batch_id }) => batch_id === id);
  const nothing = { ...NOTHING_CHOSEN, feature: "" };
  return {
    loaded: !!all.data,
    error: all.error ?? detail.error,
    listed,
    batch: detail.data,
    tab,
    analyses,
    choose: (batch: string) => change({ ...nothing, batch, many: "", species: "" }),
    openTab: (many: string) => change({ ...nothing, many }),
  };
}

export type Batches = ReturnType<typeof useBatches>;
