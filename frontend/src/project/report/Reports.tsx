import { Button, Checkbox, Group, Stack } from "@mantine/core";
import { useState } from "react";
import { Section, Trouble } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { when } from "../../lib/format";
import { AnalysisView } from "../analyses/AnalysisView";
import { useAnalysesOf } from "../analyses/useAnalyses";
import { isActive, type Study } from "../useStudy";
import { OpenReport } from "./ReportButton";
import { useReports } from "./useReports";

const TITLES: Record<string, string> = {
  zones: "Zones",
  projection: "Futures",
  uncertainty: "Uncertainty",
  novelty: "Extrapolation",
  shapley: "Shapley maps",
  survey_sites: "Survey sites",
  survey_results: "Survey results",
};

export function Reports({ study, runId }: { study: Study; runId: string }) {
  const { can_edit, sensitive } = study.project;
  const { reports, write: start, url: ready } = useReports(study, runId);
  const offered = useAnalysesOf(
    study,
    Object.keys(TITLES),
    ({ run_id, status }) => run_id === runId && status === "succeeded",
  ).listed;
  const newest = offered.filter((one) => one === offered.find(({ kind }) => kind === one.kind));
  const [analyses, setAnalyses] = useState<string[]>();
  const [records, setRecords] = useState(!sensitive);

  const written = <AnalysisView analyses={reports} editable={can_edit} nameOf={() => "Report"} />;
  const contents = (
    <Stack gap="xs">
      <Checkbox
        label="The presences, on a map"
        checked={records}
        onChange={(event) => setRecords(event.target.checked)}
      />
      {offered.length > 0 && (
        <Checkbox.Group
          aria-label="Analyses"
          value={analyses ?? newest.map(({ id }) => id)}
          onChange={setAnalyses}
        >
          <Stack gap="xs">
            {offered.map(({ id, kind, created_at }) => (
              <Checkbox key={id} value={id} label={`${TITLES[kind]} · ${when(created_at)}`} />
            ))}
          </Stack>
        </Checkbox.Group>
      )}
    </Stack>
  );
  return (
    <Section
      title="A report to print or send"
      hint="A one-page summary, then maps, evidence, analyses, methods and citations, in one file. Print it for a PDF. Write it again after new analyses, reviews or answers."
    >
      <Group gap="xs">
        {ready && <OpenReport url={ready} />}
        {can_edit && (
          <Button
            variant={ready ? "default" : "filled"}
            loading={start.isPending}
            disabled={reports.listed.some(isActive)}
            onClick={() => start.mutate({ analyses, records })}
          >
            {ready ? "Write it again" : "Write the report"}
          </Button>
        )}
      </Group>
      <Folds
        sections={{
          "Download it, or an earlier one": ready && written,
          "What it includes": can_edit && contents,
        }}
      />
      {!can_edit && reports.loaded && !reports.chosen && "No editor has written one yet."}
      <Trouble error={start.error} />
      {!ready && written}
    </Section>
  );
}
