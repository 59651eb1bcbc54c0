import { useQueries } from "@tanstack/react-query";
import { ALL, api, type Schemas } from "../../api/client";
import { when } from "../../lib/format";
import type { Study } from "../useStudy";

const WITHOUT_MAPS = ["report", "bundle", "polygons"];
// A run without a CRS lists no maps, as the app cannot place them. They can still be printed.
const UNPLACED = [
  { value: "suitability", label: "Suitability" },
  { value: "range", label: "Range" },
];

/** The run's maps and those of its analyses, in groups for a list. */
export function useMapChoices({ project }: Study, run: Schemas["RunRead"]) {
  const listed = api.useQuery(
    "get",
    "/api/v1/projects/{project_id}/analyses",
    { params: { path: { project_id: project.id }, query: ALL } },
    { enabled: project.can_see_locations },
  );
  const finished = (listed.data?.items ?? []).filter(
    ({ run_id, status, kind }) =>
      run_id === run.id && status === "succeeded" && !WITHOUT_MAPS.includes(kind),
  );
  const details = useQueries({
    queries: finished.map(({ id }) =>
      api.queryOptions(
        "get",
        "/api/v1/analyses/{analysis_id}",
        { params: { path: { analysis_id: id } } },
        { staleTime: "static" },
      ),
    ),
  });
  const items = (maps: Schemas["MapRead"][], prefix = "") =>
    maps.map(({ name, title, group }) => ({
      value: prefix + name,
      label: group ? `${group}: ${title}` : title,
    }));
  return [
    { group: "This run", items: run.maps.length ? items(run.maps) : UNPLACED },
    ...details.flatMap(({ data }) =>
      data?.result?.maps.length
        ? { group: groupOf(data), items: items(data.result.maps, `${data.id}/`) }
        : [],
    ),
  ];
}

function groupOf({ kind, created_at }: Schemas["AnalysisBrief"]) {
  const name = kind.replace("_", " ").replace(/^./, (first) => first.toUpperCase());
  return `${name} · ${when(created_at)}`;
}
