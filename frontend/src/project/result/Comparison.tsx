import { MultiSelect, Select, Table, Text } from "@mantine/core";
import { useState, type ReactNode } from "react";
import { api, type Schemas } from "../../api/client";
import { Rows, Section, Trouble } from "../../components/blocks";
import { extrapolated, rounded, score, when } from "../../lib/format";
import { useAllRuns } from "../useRuns";
import type { Study } from "../useStudy";
import { NicheOverlap } from "./NicheOverlap";
import { between, Stacked } from "./ScoreTables";
import { useAssessment } from "./useCut";
import { useOriginal } from "./useOriginal";

function Differences({ other, found }: { other: ReactNode; found: Schemas["SpecDifference"][] }) {
  const rows = found.map(({ setting, baseline, value }) => [setting, baseline, value]);
  return (
    <Table
      fz="sm"
      layout="fixed"
      style={{ overflowWrap: "anywhere" }}
      data={{
        head: ["Setting", "This run", other],
        body: rows,
        caption: rows.length ? undefined : "They have the same settings.",
      }}
    />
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
  const labelOf = (id?: string) => {
    const other = others.find((one) => one.id === id);
    return (
      <>
        {(other ?? run).name}
        <Text size="xs" c="dimmed">
          {other ? when(other.created_at) : "This run"}
        </Text>
      </>
    );
  };
  const body = data.map(({ scores, shares_folds, range_km2, extrapolated_share }, index) => {
    const own = scores[metric];
    return [
      labelOf(chosen[index - 1]),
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
        <Stacked value={rounded(range_km2)} below={extrapolated(extrapolated_share)} />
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
          data={others.map(({ id, name, created_at }) => ({
            value: id,
            label: `${name} · ${when(created_at)}`,
          }))}
          value={chosen}
          onChange={choose}
        />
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
      {data.some(({ differences }, index) => index > 0 && differences) && (
        <Section title="What differs">
          {chosen.map((id, index) => (
            <Differences key={id} other={labelOf(id)} found={data[index + 1]?.differences ?? []} />
          ))}
        </Section>
      )}
      {study.project.can_see_locations && run.maps.length > 0 && chosen.length > 0 && (
        <NicheOverlap runId={run.id} others={chosen.map((id) => ({ id, label: labelOf(id) }))} />
      )}
    </>
  );
}
