import { useEffect } from "react";
import { ALL, api, queries, retryDelay, type Schemas } from "../../api/client";
import { useView } from "../../lib/useSearchParam";
import { flatten, type Field } from "../model/specSchema";
import { isActive, type Study } from "../useStudy";

/** The analyses under each tab of the Predict step. */
const KINDS = new Map([
  ["How sure", ["uncertainty", "novelty"]],
  ["Why", ["shapley"]],
  ["Futures", ["projection"]],
  ["Zones", ["zones"]],
  ["Surveys", ["survey_sites", "survey_results"]],
]);

/** The pieces of the URL that belong to one analysis. */
export const NOTHING_CHOSEN = { analysis: "", three: "", map: "", swipe: "", now: "", feature: "" };

/** The analyses of the open tab, and the one that is shown: by default the newest. */
export function useAnalyses(study: Study, wanted = true) {
  const [view] = useView();
  const tab = study.runs.length || study.run ? (view.get("predict") ?? "") : "Futures";
  return { tab, ...useAnalysesOf(study, (wanted && KINDS.get(tab)) || []) };
}

/** The open run's analyses of some kinds, or those that `belongs` picks. */
export function useAnalysesOf(
  { project, run }: Study,
  asked: string[],
  belongs = ({ run_id }: Schemas["AnalysisBrief"]) => !run_id || run_id === run?.id,
) {
  const [view, change] = useView();
  const kinds = project.can_see_locations ? asked : [];
  const all = api.useQuery(
    "get",
    "/api/v1/projects/{project_id}/analyses",
    { params: { path: { project_id: project.id }, query: { ...ALL, run: run?.id } } },
    {
      enabled: kinds.length > 0,
      refetchInterval: ({ state }) =>
        state.data?.items.some(isActive) ? 500 : retryDelay(state.error),
    },
  );
  const listed = (all.data?.items ?? []).filter((one) => kinds.includes(one.kind) && belongs(one));
  const chosen = listed.find(({ id }) => id === view.get("analysis")) ?? listed[0];
  const finished = chosen?.status === "succeeded";
  const detail = api.useQuery(
    "get",
    "/api/v1/analyses/{analysis_id}",
    { params: { path: { analysis_id: chosen?.id ?? "" } } },
    { enabled: finished, staleTime: "static" },
  );
  // A place's interval comes from the latest refits.
  useEffect(() => {
    if (finished)
      void queries.invalidateQueries({ queryKey: ["get", "/api/v1/runs/{run_id}/why"] });
  }, [finished]);
  return {
    kinds,
    loaded: !!all.data,
    listed,
    chosen,
    result: detail.data?.result,
    error: all.error ?? detail.error,
    choose: (analysis: string) => change({ ...NOTHING_CHOSEN, analysis }),
  };
}

export type TabAnalyses = ReturnType<typeof useAnalysesOf>;

const select = (schema: unknown) => flatten(schema as Field);

/** The settings of one kind of analysis. */
export function useAnalysisFields(kind: string): Field {
  const { data } = api.useQuery(
    "get",
    "/api/v1/analysis-schema",
    {},
    { staleTime: "static", select },
  );
  return data?.oneOf?.find(({ properties }) => properties?.kind?.const === kind) ?? {};
}
