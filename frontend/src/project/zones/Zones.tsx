import { Button, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { Section, Trouble } from "../../components/blocks";
import { AnalysisView } from "../analyses/AnalysisView";
import { useAnalyses, useAnalysesOf } from "../analyses/useAnalyses";
import type { Study } from "../useStudy";
import { useCount, type ZonesRequest } from "./useCount";
import "./zones.css";
import { REFITS, ZonesForm } from "./ZonesForm";

/** The open run's km² in management units or protected areas. */
export function Zones({ study }: { study: Study }) {
  const { project, run, shapes } = study;
  const analyses = useAnalyses(study);
  const { chosen, listed, loaded } = analyses;
  const projections = useAnalysesOf(study, ["projection"], (one) => one.run_id === run?.id).listed;
  const [adding, setAdding] = useState(false);
  const queue = useCount(study, (id) => {
    setAdding(false);
    analyses.choose(id);
  });
  function nameOf({ request }: Schemas["AnalysisBrief"]) {
    const { dataset_id, threshold, refits } = request as ZonesRequest;
    const file =
      shapes.find(({ id }) => id === dataset_id)?.name ??
      (dataset_id ? "Zones" : "Countries or provinces");
    const how = [threshold != null && `at ${threshold}`, refits && "with intervals"];
    return [file, ...how].filter(Boolean).join(", ");
  }
  if (run?.summary?.map && !run.summary.map.crs)
    return <Section title="No zones" hint="The layers have no CRS, so zones cannot be placed." />;

  const asked = chosen?.request as ZonesRequest | undefined;
  const done = chosen?.status === "succeeded" && asked;
  const latest = projections.find(({ status }) => status === "succeeded");
  const outdated = !!latest && !!chosen && latest.created_at > chosen.created_at;
  const open = adding || (loaded && !listed.length);
  const again = (label: string, request: ZonesRequest) => (
    <Button
      size="xs"
      variant="light"
      disabled={queue.isPending}
      onClick={() => queue.mutate(request)}
    >
      {label}
    </Button>
  );
  return (
    <Stack gap="lg" className="zone-tables wide-tables">
      {!project.can_edit && open && <Section title="No zones yet" hint="An editor can add them." />}
      {project.can_edit && open && (
        <ZonesForm study={study} before={asked} busy={queue.isPending} start={queue.mutate} />
      )}
      {project.can_edit && listed.length > 0 && (
        <Group gap="xs">
          <Button size="xs" variant="default" onClick={() => setAdding(!adding)}>
            {adding ? "Close the form" : "Other zones or settings"}
          </Button>
          {done && !done.refits && again("Add 95% intervals", { ...done, refits: REFITS })}
          {done && outdated && again("Add the latest scenarios", done)}
        </Group>
      )}
      <Trouble error={queue.error} />
      <AnalysisView analyses={analyses} editable={project.can_edit} nameOf={nameOf} />
      {done && !latest && (
        <Text size="sm" c="dimmed">
          For each zone’s change and the climate refugia, project the model under Futures first.
        </Text>
      )}
    </Stack>
  );
}
