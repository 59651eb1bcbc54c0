import { Button, Stack, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconPlayerPlayFilled } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "react-router";
import { api, http, unwrap, type Schemas } from "../api/client";
import { Trouble } from "../components/blocks";
import { bytes, counted, duration } from "../lib/format";
import type { Study } from "./useStudy";

function requestOf({ dataset, usedLayers, draft }: Study): Schemas["RunCreate"] {
  const located = !!dataset?.info?.x_column;
  // Columns chosen for a table mean nothing once there are layers.
  const withLayers = located && usedLayers.length > 0;
  const spec = withLayers ? { ...draft.spec, predictors: undefined } : draft.spec;
  return {
    dataset_id: dataset?.id,
    layer_ids: located ? usedLayers.map(({ id }) => id) : [],
    spec,
  };
}

/** The one button, with what the run will cost or why it cannot start. */
export function RunBar({ study }: { study: Study }) {
  const navigate = useNavigate();
  const { project, dataset, usedLayers } = study;
  const params = { path: { project_id: project.id } };
  const body = requestOf(study);
  const now = JSON.stringify([
    body,
    dataset?.options,
    usedLayers.map(({ name, kind }) => name + kind),
  ]);
  const [settled] = useDebouncedValue(now, 300);
  const check = useQuery({
    queryKey: ["check", project.id, now],
    queryFn: () => unwrap(http.POST("/api/v1/projects/{project_id}/run-checks", { params, body })),
    enabled: project.can_edit && !!dataset && settled === now,
    staleTime: "static",
    refetchOnWindowFocus: false,
  });
  const start = api.useMutation("post", "/api/v1/projects/{project_id}/runs", {
    onSuccess: (run) => navigate(`/projects/${project.id}/predict?run=${run.id}`),
  });
  if (!project.can_edit) return null;

  const { data } = check;
  const status = data
    ? `${counted(data.presences, "presence")} and ${counted(data.predictors.length, "predictor")}. ` +
      `About ${duration(data.estimate.seconds)}, ${bytes(data.estimate.memory_bytes)} of memory ` +
      `and ${bytes(data.estimate.disk_bytes)} of disk.`
    : dataset
      ? "Checking the data…"
      : "Add records and layers first.";
  return (
    <Stack className="panel-footer" p="md" gap="xs">
      {check.error ? (
        <Trouble error={check.error} />
      ) : (
        <Text size="xs" c="dimmed" role="status">
          {status}
        </Text>
      )}
      <Button
        size="md"
        leftSection={<IconPlayerPlayFilled size={16} />}
        disabled={!data}
        loading={start.isPending}
        onClick={() => start.mutate({ params, body })}
      >
        Run
      </Button>
    </Stack>
  );
}
