import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { ViewTabs } from "../../components/ViewTabs";
import { useView } from "../../lib/useSearchParam";
import { Analyses } from "../analyses/Analyses";
import { Futures } from "../analyses/Futures";
import { NOTHING_CHOSEN } from "../analyses/useAnalyses";
import { Surveys } from "../fieldwork/Surveys";
import type { Study } from "../useStudy";
import { Zones } from "../zones/Zones";
import { Certainty } from "./Certainty";
import { Outcome } from "./Outcome";
import { RunPanel } from "./RunPanel";

export function PredictStep({ study }: { study: Study }) {
  const { project } = study;
  const [view, change] = useView();
  const futures = project.can_see_locations && <Futures study={study} />;

  function views(run: Schemas["RunRead"], summary: Schemas["Summary"]) {
    const analyses = project.can_see_locations && summary.map && (
      <Analyses study={study} run={run} />
    );
    return {
      Result: <Outcome study={study} run={run} summary={summary} />,
      Zones: analyses && <Zones study={study} />,
      "How sure": (
        <>
          <Certainty run={run} summary={summary} />
          {analyses}
        </>
      ),
      Why: analyses,
      Futures: futures,
      Surveys: analyses && <Surveys study={study} />,
    };
  }
  const tabs = (all: Record<string, ReactNode>, key?: string) => (
    <ViewTabs
      key={key}
      views={all}
      chosen={view.get("predict")}
      onChange={(predict) => change({ ...NOTHING_CHOSEN, predict })}
    />
  );
  return (
    <RunPanel
      title="Predict & decide"
      study={study}
      withoutRuns={futures}
      withoutResult={(state) => tabs({ Result: state, Futures: futures })}
    >
      {(run, summary) => tabs(views(run, summary), run.id)}
    </RunPanel>
  );
}
