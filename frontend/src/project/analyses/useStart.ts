import { useMutation } from "@tanstack/react-query";
import { http, queries, unwrap, type Schemas } from "../../api/client";
import type { Settings } from "../useStudy";

/** Queues an analysis of any kind, and lists it at once. */
export function useQueue<Asked>(
  send: (asked: Asked) => Promise<{ id: string }>,
  onStarted: (id: string) => void,
) {
  return useMutation({
    meta: { showsItsErrors: true },
    mutationFn: send,
    async onSuccess({ id }) {
      await queries.invalidateQueries({
        queryKey: ["get", "/api/v1/projects/{project_id}/analyses"],
      });
      onStarted(id);
    },
  });
}

function send({ of, imported, body }: { of: string; imported?: boolean; body: Settings }) {
  return unwrap(
    imported
      ? http.POST("/api/v1/models/{model_id}/projections", {
          params: { path: { model_id: of } },
          body: { ...body, kind: "projection" },
        })
      : http.POST("/api/v1/runs/{run_id}/analyses", {
          params: { path: { run_id: of } },
          body: body as Schemas["AnalysisCreate"],
        }),
  );
}

/** Starts an analysis of a run, or a projection of an imported model. */
export const useStart = (onStarted: (id: string) => void) => useQueue(send, onStarted);
