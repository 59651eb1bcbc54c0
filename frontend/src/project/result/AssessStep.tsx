import { Button, Text } from "@mantine/core";
import { Link } from "react-router";
import { api, type Schemas } from "../../api/client";
import { Rows, Section, Trouble } from "../../components/blocks";
import { count } from "../../lib/format";
import { useSpecSchema } from "../model/specSchema";
import type { Study } from "../useStudy";
import { ChartView } from "./ChartView";
import { RunPanel } from "./RunPanel";

function Scores({ summary }: { summary: Schemas["Summary"] }) {
  const scores: Record<string, unknown> = summary.performance;
  const metrics = useSpecSchema()?.properties?.tuning?.properties?.metric?.["x-options"] ?? [];
  const body = metrics
    .filter(({ value }) => value in scores)
    .map(({ value, label, help }) => [
      <Text size="sm" style={{ whiteSpace: "nowrap" }}>
        {label}
      </Text>,
      <b>{(scores[value] as number | null)?.toFixed(3) ?? "undefined"}</b>,
      <Text size="xs" c="dimmed">
        {help}
      </Text>,
    ]);
  return (
    <Section title="Scores on held-out records" hint={summary.validation.description}>
      <Rows head={["Score", "Value", "Meaning"]} body={body} />
      {summary.output === "relative suitability" && (
        <Text size="xs" c="dimmed">
          The zeros are background, some of it suitable, so even a perfect model scores below 1. PR
          AUC and MCC also fall as more is drawn.
        </Text>
      )}
    </Section>
  );
}

function Charts({ run }: { run: Schemas["RunRead"] }) {
  const params = { path: { run_id: run.id } };
  const { data, error } = api.useQuery(
    "get",
    "/api/v1/runs/{run_id}/charts",
    { params },
    { staleTime: "static" },
  );
  return (
    data?.map((chart) => <ChartView key={chart.id} chart={chart} />) ?? <Trouble error={error} />
  );
}

function Accounts({ summary }: { summary: Schemas["Summary"] }) {
  const { records, validation, predictors } = summary;
  const funnel: [string, number][] = [
    ["Read", records.read],
    ...Object.entries(records.left_out).map(([reason, rows]): [string, number] => [
      `Left out: ${reason}`,
      rows,
    ]),
    ["Presences used", records.presences],
    ["Zeros used", records.zeros],
    ["Background drawn", records.background_drawn],
  ];
  const noted = predictors.filter((one) => one.dropped || one.cells_lost || one.records_lost);
  return (
    <>
      <Section title="Records" hint={`The training area is ${summary.training_area.name}.`}>
        <Rows
          head={["Rows", "Number"]}
          body={funnel.filter(([, rows]) => rows).map(([label, rows]) => [label, count(rows)])}
        />
      </Section>
      {noted.length > 0 && (
        <Section title="Predictors that were dropped, or have gaps">
          <Rows
            head={["Predictor", "Dropped as", "Cells lost", "Records lost"]}
            body={noted.map((one) => [
              one.name,
              one.dropped ?? "–",
              count(one.cells_lost),
              count(one.records_lost),
            ])}
          />
        </Section>
      )}
      <Section title="Tuning folds">
        <Rows
          head={["Fold", "Presences", "Zeros"]}
          body={validation.folds.map(({ fold, presences, zeros }) => [
            fold,
            count(presences),
            count(zeros),
          ])}
        />
      </Section>
    </>
  );
}

export function AssessStep({ study }: { study: Study }) {
  return (
    <RunPanel title="Assess" study={study}>
      {(run, summary) => (
        <>
          <Scores summary={summary} />
          <Charts run={run} />
          <Accounts summary={summary} />
          {study.project.can_edit && (
            <Button
              component={Link}
              to={`/projects/${study.project.id}/model`}
              variant="default"
              onClick={() => study.adopt(run)}
            >
              Open this run's settings
            </Button>
          )}
        </>
      )}
    </RunPanel>
  );
}
