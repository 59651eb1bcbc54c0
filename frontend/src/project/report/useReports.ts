import { http, unwrap, type Schemas } from "../../api/client";
import { useAnalysesOf } from "../analyses/useAnalyses";
import { useQueue } from "../analyses/useStart";
import type { Study } from "../useStudy";

/** A run's reports, the address of the chosen one once it is written, and how to write another. */
export function useReports(study: Study, runId: string, { turnsToNew = true } = {}) {
  const reports = useAnalysesOf(study, ["report"]);
  const params = { path: { run_id: runId } };
  const write = useQueue(
    (body: Schemas["ReportRequest"]) =>
      unwrap(http.POST("/api/v1/runs/{run_id}/reports", { params, body })),
    (id) => turnsToNew && reports.choose(id),
  );
  const { chosen } = reports;
  const url = chosen?.status === "succeeded" && `/api/v1/analyses/${chosen.id}/report`;
  return { reports, write, url };
}
