import { api, type Schemas } from "../../api/client";
import { useView } from "../../lib/useSearchParam";
import { useCut } from "./useCut";

type Run = Schemas["RunRead"];
export type Kind = "protect" | "grades";

export const kindOf = (map: string | null): Kind | undefined =>
  map === "protect" || map === "grades" ? map : undefined;

/** The cut-offs of medium and high that are being tried on a run. They do not carry over. */
export function useGradeCuts(run: Run | undefined) {
  const [view, change] = useView();
  const cuts = view.get("cuts")?.split(",").map(Number) ?? [];
  const [medium = NaN, high = NaN] = cuts.map((cut) => Number(cut.toFixed(3)));
  const valid = (view.get("cuts-of") ?? run?.id) === run?.id && medium >= 0 && medium < high;
  const setCuts = (to?: number[]) =>
    change({ cuts: to?.join() ?? "", "cuts-of": to && run ? run.id : "" });
  return [valid && high <= 1 ? ([medium, high] as const) : undefined, setCuts] as const;
}

/** The view in classes that the URL asks for, if any. */
export function useClasses(run: Run | undefined) {
  const kind = kindOf(useView()[0].get("map"));
  const [cut] = useCut(run);
  const [grades] = useGradeCuts(run);
  const cuts = kind === "protect" ? cut?.toString() : grades?.join();
  const enabled = !!kind && !!run?.summary;
  const path = { run_id: run?.id ?? "", kind: kind ?? "grades" };
  const { data, error } = api.useQuery(
    "get",
    "/api/v1/runs/{run_id}/views/{kind}",
    { params: { path, query: { cuts } } },
    {
      enabled,
      // The table and the map stay while a slider moves, but never stand for another run.
      placeholderData: (earlier, query) =>
        query && earlier?.kind === kind && JSON.stringify(query.queryKey).includes(path.run_id)
          ? earlier
          : undefined,
    },
  );
  return { kind, cuts, classes: enabled ? data : undefined, error };
}
