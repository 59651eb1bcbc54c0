import { Button, Checkbox, Code } from "@mantine/core";
import { useState } from "react";
import { http, unwrap, type Schemas } from "../../api/client";
import { Section, Trouble } from "../../components/blocks";
import { useAnalysesOf } from "../analyses/useAnalyses";
import { useQueue } from "../analyses/useStart";
import { isActive, type Study } from "../useStudy";
import { Made } from "./Made";

export function Bundle({ study, run }: { study: Study; run: Schemas["RunRead"] }) {
  const analyses = useAnalysesOf(study, ["bundle"]);
  const projected = useAnalysesOf(study, ["projection"], ({ run_id }) => run_id === run.id).listed;
  const [scenarios, setScenarios] = useState(true);
  const pack = useQueue(
    (body: Schemas["BundleCreate"]) =>
      unwrap(
        http.POST("/api/v1/runs/{run_id}/bundles", { params: { path: { run_id: run.id } }, body }),
      ),
    () => undefined,
  );
  const editable = study.project.can_edit;
  if (!editable && !analyses.chosen) return null;
  return (
    <Section
      title="Bundle"
      hint="The records, layers, settings and versions in one zip. With it, anyone who has Rangecast can make this run again and check the map."
    >
      {editable && projected.some(({ status }) => status === "succeeded") && (
        <Checkbox
          label="With the scenarios of the latest projection"
          checked={scenarios}
          onChange={({ target }) => setScenarios(target.checked)}
        />
      )}
      {editable && (
        <Button
          variant="default"
          w="fit-content"
          loading={pack.isPending}
          disabled={isActive(analyses.chosen)}
          onClick={() => pack.mutate({ scenarios })}
        >
          Make a bundle
        </Button>
      )}
      <Trouble error={pack.error} />
      <Made analyses={analyses} name="the bundle" editable={editable} />
      {analyses.chosen?.status === "succeeded" && (
        <Code block>rangecast reproduce bundle.zip --out result</Code>
      )}
    </Section>
  );
}
