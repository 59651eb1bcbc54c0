import { http, unwrap, type Schemas } from "../../api/client";
import { useQueue } from "../analyses/useStart";
import type { Study } from "../useStudy";

export type ZonesRequest = Schemas["ZonesCreate"];

/** Queues a count of the open run's km² in zones. Without a file, they are countries or provinces. */
export function useCount({ run }: Study, onStarted: (id: string) => void = () => {}) {
  const params = { path: { run_id: run?.id ?? "" } };
  return useQueue(
    (body: ZonesRequest) => unwrap(http.POST("/api/v1/runs/{run_id}/zones", { params, body })),
    onStarted,
  );
}
