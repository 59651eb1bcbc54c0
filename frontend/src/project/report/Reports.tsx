import { Button, Checkbox, Group, Stack } from "@mantine/core";
import { IconExternalLink } from "@tabler/icons-react";
import { useState } from "react";
import { http, unwrap, type Schemas } from "../../api/client";
import { Section, Trouble } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { when } from "../../lib/format";
import { AnalysisView } from "../analyses/AnalysisView";
import { useAnalysesOf } from "../analyses/useAnalyses";
import { useQueue } from "../analyses/useStart";
import { isActive, type Study } from "../useStudy";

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
  const reports = useAnalysesOf(study, ["report"]);
  const offered = useAnalysesOf(
    study,
    Object.keys(TITLES),
    ({ run_id, status }) => run_id === runId && status === "succeeded",
  ).listed;
  const newest = offered.filter((one) => one === offered.find(({ kind }) => kind === one.kind));
  const [analyses, setAnalyses] = useState<string[]>();
  const [records, setRecords] = useState(!sensitive);
  const start = useQueue(
    (body: Schemas["ReportRequest"]) =>
      unwrap(
        http.POST("/api/v1/runs/{run_id}/reports", { params: { path: { run_id: runId } }, body }),
      ),
    reports.choose,
  );
  const ready = reports.chosen?.status === "succeeded" && reports.chosen;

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
        {ready && (
          <Button
            component="a"
            href={`/api/v1/analyses/${ready.id}/report`}
            target="_blank"
            rightSection={<IconExternalLink size={16} />}
          >
            Open the report
          </Button>
        )}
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
