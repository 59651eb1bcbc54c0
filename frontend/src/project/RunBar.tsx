import { useNavigate } from "react-router";
import { api } from "../api/client";
import { withoutFlags } from "../api/problems";
import { bytes, counted, duration } from "../lib/format";
import { StartFooter } from "./StartFooter";
import { requestOf, usePreview } from "./usePreview";
import type { Study } from "./useStudy";

/** The one button, with what the run will cost or why it cannot start. */
export function RunBar({ study }: { study: Study }) {
  const navigate = useNavigate();
  const { project, dataset } = study;
  const params = { path: { project_id: project.id } };
  const { preview, current, error } = usePreview(study);
  const start = api.useMutation("post", "/api/v1/projects/{project_id}/runs", {
    onSuccess: (run) => navigate(`/projects/${project.id}/predict?run=${run.id}`),
  });
  if (!project.can_edit) return null;

  const estimate = current && preview?.estimate;
  const obstacle = error ?? (current && preview?.obstacle && withoutFlags(preview.obstacle));
  const lacksLayers = current && preview?.predictors.length === 0;
  const learnsFrom =
    study.integrated && !study.usedLayers.length
      ? "no layers: the spatial field alone"
      : counted(preview?.predictors.length ?? 0, "predictor");
  const sources =
    study.integrated && study.files.length > 1 ? `${study.files.length} sources integrated. ` : "";
  const records =
    preview && preview.response_type !== "presence"
      ? counted(preview.presences + preview.zeros, "site")
      : counted(preview?.presences ?? 0, "presence");
  const status = estimate
    ? `${sources}${records} and ${learnsFrom}. ` +
      `About ${duration(estimate.seconds)}, ${bytes(estimate.memory_bytes)} of memory ` +
      `and ${bytes(estimate.disk_bytes)} of disk.`
    : lacksLayers
      ? "Add layers next: drop your own, or take those on offer under Data."
      : dataset
        ? "Checking the data…"
        : "Add records and layers first.";
  return (
    <StartFooter
      status={status}
      label="Run"
      problem={lacksLayers ? null : obstacle}
      disabled={!estimate}
      loading={start.isPending}
      onClick={() => start.mutate({ params, body: requestOf(study) })}
    />
  );
}
