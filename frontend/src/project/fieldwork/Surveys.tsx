import { Button, Stack } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useEffect } from "react";
import { queries, type Schemas } from "../../api/client";
import { Section } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { useView } from "../../lib/useSearchParam";
import { AnalysisView } from "../analyses/AnalysisView";
import { NOTHING_CHOSEN, useAnalyses } from "../analyses/useAnalyses";
import { useAllRuns } from "../useRuns";
import type { Study } from "../useStudy";
import { ResultsUpload } from "./ResultsUpload";
import { SitesForm } from "./SitesForm";

const CREW_FILES = { csv: "Field sheet", gpx: "GPX", kml: "KML" };

function nameOf({ kind, request }: Schemas["AnalysisBrief"]) {
  if (kind === "survey_results") return `Results: ${(request.survey as { label: string }).label}`;
  return request.goal === "improve" ? "Sites to improve the model" : "Sites to find the species";
}

function CrewFiles({ files }: { files: Schemas["FileRead"][] }) {
  return (
    <Button.Group>
      {Object.entries(CREW_FILES).map(([suffix, label]) => (
        <Button
          key={suffix}
          component="a"
          href={files.find(({ name }) => name === `survey_sites.${suffix}`)?.url}
          download
          size="xs"
          variant="default"
          flex={1}
          leftSection={<IconDownload size={14} />}
        >
          {label}
        </Button>
      ))}
    </Button.Group>
  );
}

/** The field loop: where to send a crew, and what its results change. */
export function Surveys({ study }: { study: Study }) {
  const { run, project } = study;
  const analyses = useAnalyses(study);
  const [, change] = useView();
  const { chosen, result, loaded } = analyses;
  const refitId = result ? (chosen?.request.refit_id as string | undefined) : undefined;
  const runs = useAllRuns(study, !!refitId);
  useEffect(() => {
    if (refitId)
      void queries.invalidateQueries({ queryKey: ["get", "/api/v1/projects/{project_id}/runs"] });
  }, [refitId]);
  if (!run?.summary?.map) return null;
  if (!run.summary.map.crs)
    return <Section title="Surveys" hint="This map has no CRS, so no site can be put on a GPS." />;

  // The run is pinned, or the page would turn to the refit as soon as that is the newest.
  const onStarted = (analysis: string) => change({ ...NOTHING_CHOSEN, analysis, run: run.id });
  const propose = <SitesForm study={study} runId={run.id} onStarted={onStarted} />;
  const upload = <ResultsUpload run={run} onStarted={onStarted} />;
  const editable = project.can_edit;
  if (loaded && !chosen) {
    if (!editable) return <Section title="Surveys" hint="Nobody has proposed sites yet." />;
    return (
      <>
        <Section title="Where to send a crew" hint="You get a sheet to fill in, and GPS files.">
          {propose}
        </Section>
        <Section title="Back from the field?">{upload}</Section>
      </>
    );
  }
  return (
    <Stack gap="sm" className="wide-tables">
      {editable && loaded && (
        <Folds
          key={chosen?.id}
          sections={{ "Propose other sites": propose, "Add what the crew found": upload }}
        />
      )}
      {result && chosen?.kind === "survey_sites" && <CrewFiles files={result.files} />}
      {runs.some(({ id }) => id === refitId) && (
        <Button
          size="xs"
          variant="light"
          onClick={() => change({ ...NOTHING_CHOSEN, run: refitId ?? "", predict: "" })}
        >
          Open the refitted model
        </Button>
      )}
      <AnalysisView analyses={analyses} editable={editable} nameOf={nameOf} />
    </Stack>
  );
}
