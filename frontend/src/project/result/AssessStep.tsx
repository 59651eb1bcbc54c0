import { Text } from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { Rows, Section, Trouble } from "../../components/blocks";
import { ViewTabs } from "../../components/ViewTabs";
import { count } from "../../lib/format";
import { useSearchParam } from "../../lib/useSearchParam";
import { FoldCounts, SourceFolds } from "../FoldCounts";
import type { Study } from "../useStudy";
import { ChartView } from "../../components/ChartView";
import { Comparison } from "./Comparison";
import { Explain } from "./Explain";
import { IndependentTest } from "./IndependentTest";
import { ModelTables, WhatWasBuilt } from "./ModelTables";
import { eventOf } from "./quantities";
import { Recovery } from "./Recovery";
import { RunPanel } from "./RunPanel";
import { ScoreTables } from "./ScoreTables";
import { SpatialRemedies, WithAndWithout } from "./SpatialTerms";
import { useAssessment } from "./useCut";

interface Result {
  run: Schemas["RunRead"];
  summary: Schemas["Summary"];
}

const CURVES = ["roc", "precision", "calibration", "boyce", "confusion"];
const CHECKS = ["distances", "variogram", "null"];
/** Tables and charts that lead the scores of amounts, classes and several sources. */
const LEADING = [
  "quantity_scores",
  "quantity_classes",
  "quantity_calibration",
  "source_scores",
  "source_comparison",
];
const isLeading = (id: string) => LEADING.includes(id);

function Charts({ run, wanted }: { run: Result["run"]; wanted: (id: string) => boolean }) {
  const params = { path: { run_id: run.id } };
  const { data, error } = api.useQuery(
    "get",
    "/api/v1/runs/{run_id}/charts",
    { params },
    { staleTime: "static" },
  );
  const charts = data?.filter(({ id }) => wanted(id));
  return (
    charts?.map((chart) => <ChartView key={chart.id} chart={chart} />) ?? <Trouble error={error} />
  );
}

function Scores({ run, summary }: Result) {
  const { data, error } = useAssessment(run);
  return (
    <>
      {summary.recovery && <Recovery found={summary.recovery} auc={summary.performance.auc} />}
      <WithAndWithout run={run} summary={summary} />
      {(summary.quantity || summary.integration) && <ModelTables run={run} wanted={isLeading} />}
      <Charts run={run} wanted={isLeading} />
      <Section
        title={summary.quantity ? `Scores for ${eventOf(summary)}` : "Scores on held-out records"}
        hint={`${summary.validation.description} ${summary.integration?.judged_by ?? ""}`}
      >
        {data ? <ScoreTables scores={data.scores} /> : <Trouble error={error} />}
        <Text size="xs" c="dimmed">
          Report the test score, with its 95% interval. Validation made the choices and training
          made the fit, so both flatter.
          {summary.output === "relative suitability" &&
            " The zeros are background, some of it suitable, so even a perfect model scores below 1. Precision and MCC also fall as more is drawn."}
        </Text>
      </Section>
      <Charts run={run} wanted={(id) => CURVES.includes(id)} />
    </>
  );
}

function Checks({
  run,
  summary: { validation, integration },
  editable,
}: Result & { editable: boolean }) {
  const gap = useAssessment(run).data?.fold_gap;
  return (
    <>
      {gap && <Section title="Would random folds flatter?" hint={gap.remark} />}
      <Charts run={run} wanted={(id) => id === "correlogram"} />
      {editable && <SpatialRemedies run={run} />}
      <Charts run={run} wanted={(id) => CHECKS.includes(id)} />
      <Section title="Folds" hint={validation.block_reason}>
        <FoldCounts noun="Held-out part" folds={validation.tests} />
        <SourceFolds sources={integration?.sources} />
        <FoldCounts noun="Tuning fold" folds={validation.folds} />
      </Section>
    </>
  );
}

function Accounts({ summary }: { summary: Schemas["Summary"] }) {
  const { records, predictors } = summary;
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
    </>
  );
}

function Views({ study, run, summary }: Result & { study: Study }) {
  const [chosen, choose] = useSearchParam("assess");
  const explained = study.project.can_see_locations;
  const elsewhere = [
    ...LEADING,
    ...CURVES,
    "correlogram",
    ...CHECKS,
    ...(explained ? ["importance"] : []),
  ];
  const views = {
    Scores: <Scores run={run} summary={summary} />,
    Checks: <Checks editable={study.project.can_edit} run={run} summary={summary} />,
    Model: (
      <>
        <WhatWasBuilt model={summary.model} />
        <Charts run={run} wanted={(id) => !elsewhere.includes(id)} />
        <ModelTables run={run} wanted={(id) => !isLeading(id)} />
        <Accounts summary={summary} />
      </>
    ),
    Explain: explained && <Explain run={run} />,
    Compare: (
      <>
        <Comparison study={study} run={run} />
        {study.project.can_edit && <IndependentTest study={study} run={run} />}
      </>
    ),
  };
  return <ViewTabs views={views} chosen={chosen} onChange={choose} />;
}

export function AssessStep({ study }: { study: Study }) {
  return (
    <RunPanel title="Assess" study={study}>
      {(run, summary) => <Views key={run.id} study={study} run={run} summary={summary} />}
    </RunPanel>
  );
}
