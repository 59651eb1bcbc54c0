import { Button, Group, NumberInput } from "@mantine/core";
import { useState } from "react";
import { http, unwrap, type Schemas } from "../../api/client";
import { Section, Trouble } from "../../components/blocks";
import { useAnalysesOf } from "../analyses/useAnalyses";
import { useQueue } from "../analyses/useStart";
import { StyledMaps } from "../result/Downloads";
import { isActive, type Study } from "../useStudy";
import { Made } from "./Made";

export function GisFiles({ study, run }: { study: Study; run: Schemas["RunRead"] }) {
  const analyses = useAnalysesOf(study, ["polygons"]);
  const [threshold, setThreshold] = useState<string | number>("");
  const trace = useQueue(
    (body: Schemas["PolygonSettings"]) =>
      unwrap(
        http.POST("/api/v1/runs/{run_id}/polygons", { params: { path: { run_id: run.id } }, body }),
      ),
    () => undefined,
  );
  const editable = study.project.can_edit;
  return (
    <Section title="For a GIS">
      <StyledMaps files={run.files} />
      {editable && (
        <Group grow gap="xs" align="end">
          <NumberInput
            label="Threshold of the range"
            placeholder={`The run's, ${run.summary?.threshold.toFixed(3)}`}
            min={0}
            max={1}
            step={0.05}
            value={threshold}
            onChange={setThreshold}
          />
          <Button
            variant="default"
            loading={trace.isPending}
            disabled={isActive(analyses.chosen)}
            onClick={() => trace.mutate({ threshold: threshold === "" ? null : Number(threshold) })}
          >
            Make polygons
          </Button>
        </Group>
      )}
      <Trouble error={trace.error} />
      <Made analyses={analyses} name="the polygons" editable={editable} />
    </Section>
  );
}
