import { MultiSelect, Select, Table, Text } from "@mantine/core";
import { useState } from "react";
import { api, type Schemas } from "../../api/client";
import { Rows, Section, Trouble } from "../../components/blocks";
import { extrapolated, rounded, score, when } from "../../lib/format";
import { useAllRuns } from "../useRuns";
import type { Study } from "../useStudy";
import { NicheOverlap } from "./NicheOverlap";
import { between, Stacked } from "./ScoreTables";
import { useAssessment } from "./useCut";
import { useOriginal } from "./useOriginal";

/** Runs of one species share a name, so the tables call the others by their place in the list. */
const shortName = (index: number) => (index ? `Run ${index + 1}` : "This run");

function Differences(props: {
  index: number;
  name?: string;
  found?: Schemas["SpecDifference"][] | null;
}) {
  const { index, name, found } = props;
  const body = found?.map(({ setting, baseline, value }) => [setting, baseline, value]);
  return (
    <div>
      <Text size="xs" c="dimmed">
        {shortName(index)} is {name}. {body?.length === 0 && "It has the same settings."}
      </Text>
      {!!body?.length && (
        <Table
          fz="sm"
          layout="fixed"
          style={{ overflowWrap: "anywhere" }}
          data={{ head: ["What differs", shortName(0), shortName(index)], body }}
        />
      )}
    </div>
  );
}

export function Comparison({ study, run }: { study: Study; run: Schemas["RunRead"] }) {
  const runs = useAllRuns(study, true);
  const others = runs.filter(({ id, status }) => id !== run.id && status === "succeeded");
  const [original] = useOriginal(run.project_id);
  const before = others.find(
    ({ id, created_at }) => id === original && created_at < run.created_at,
  );
  const [picked, choose] = useState<string[]>();
  const chosen = picked ?? (before ? [before] : others.slice(0, 3)).map(({ id }) => id);
  const [metric, setMetric] = useState("auc");
  const scores = useAssessment(run).data?.scores ?? [];
  const { data = [], error } = api.useQuery("get", "/api/v1/projects/{project_id}/comparison", {
    params: { path: { project_id: run.project_id }, query: { run_id: [run.id, ...chosen] } },
  });
  const options = others.map(({ id, name, auc, created_at }) => ({
    value: id,
    label: [name, auc && `AUC ${auc.toFixed(2)}`, when(created_at)].filter(Boolean).join(" · "),
  }));
  const body = data.map(({ scores, shares_folds, range_km2, extrapolated_share }, index) => {
    const own = scores[metric];
    return [
      <Stacked value={shortName(index)} />,
      <Stacked value={score(own?.value)} below={between(own?.interval ?? null)} />,
      shares_folds ? (
        <Stacked value={score(own?.difference)} below={between(own?.difference_interval ?? null)} />
      ) : (
        <Text size="xs" c="dimmed">
          other folds
        </Text>
      ),
      range_km2 === null ? (
        "–"
      ) : (
        <>
          {rounded(range_km2)}
          <Text size="xs" c="dimmed">
            {extrapolated(extrapolated_share)}
          </Text>
        </>
      ),
    ];
  });
  const offered = scores.filter((one) => one.metric in (data[0]?.scores ?? {}));
  return (
    <>
      <Section
        title="Beside other runs"
        hint="Only runs that were tested on the same folds can be ranked. A difference whose interval spans 0 may be luck."
      >
        <MultiSelect
          size="xs"
          label="Compare with"
          searchable
          placeholder={others.length ? undefined : "There is no other finished run"}
          data={options}
          value={chosen}
          onChange={choose}
        />
        {chosen.map((id, at) => (
          <Differences
            key={id}
            index={at + 1}
            name={options.find(({ value }) => value === id)?.label}
            found={data[at + 1]?.differences}
          />
        ))}
        <Select
          size="xs"
          label="By"
          allowDeselect={false}
          data={offered.map((one) => ({ value: one.metric, label: one.label }))}
          value={metric}
          onChange={(value) => value && setMetric(value)}
        />
        <Trouble error={error} />
        <Rows head={["Run", "Score", "Difference", "km²"]} body={body} />
      </Section>
      {study.project.can_see_locations && run.maps.length > 0 && chosen.length > 0 && (
        <NicheOverlap
          runId={run.id}
          others={chosen.map((id, at) => ({ id, label: shortName(at + 1) }))}
        />
      )}
    </>
  );
}
