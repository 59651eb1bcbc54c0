import { api, type Schemas } from "../../api/client";
import { useSearchParam } from "../../lib/useSearchParam";

type Run = Schemas["RunRead"];

export function useAssessment(run: Run) {
  const params = { path: { run_id: run.id } };
  return api.useQuery(
    "get",
    "/api/v1/runs/{run_id}/assessment",
    { params },
    { staleTime: "static" },
  );
}

/** A threshold that is being tried on a run. It does not carry over to another. */
export function useCut(run: Run | undefined) {
  const [stored, store] = useSearchParam("cut");
  const [runId, value] = stored?.split("_") ?? [];
  const valid = runId === run?.id && !!value && Number(value) >= 0 && Number(value) <= 1;
  const setCut = (cut?: number) => store(cut === undefined ? "" : `${run?.id}_${cut}`);
  return [valid ? Number(Number(value).toFixed(3)) : undefined, setCut] as const;
}
