import { MultiSelect, Select, Text } from "@mantine/core";
import { useState } from "react";
import { api, type Schemas } from "../../api/client";
import { Rows, Section, Trouble } from "../../components/blocks";
import { rounded, score, when } from "../../lib/format";
import type { Study } from "../useStudy";
import { between, Stacked } from "./ScoreTables";
import { useAssessment } from "./useCut";

export function Comparison({ study, run }: { study: Study; run: Schemas["RunRead"] }) {
  const others = study.runs.filter(({ id, status }) => id !== run.id && status === "succeeded");
  const [chosen, choose] = useState(others.slice(0, 3).map(({ id }) => id));
  const [metric, setMetric] = useState("auc");
  const scores = useAssessment(run).data?.scores ?? [];
  const { data = [], error } = api.useQuery("get", "/api/v1/projects/{project_id}/comparison", {
    params: { path: { project_id: run.project_id }, query: { run_id: [run.id, ...chosen] } },
  });
  const body = data.map(({ name, scores, shares_folds, range_km2 }, index) => {
    const own = scores[metric];
    const started = others.find(({ id }) => id === chosen[index - 1])?.created_at;
    return [
      <>
        {name}
        <Text size="xs" c="dimmed">
          {started ? when(started) : "This run"}
        </Text>
      </>,
      <Stacked value={score(own?.value)} below={between(own?.interval ?? null)} />,
      shares_folds ? (
        <Stacked value={score(own?.difference)} below={between(own?.difference_interval ?? null)} />
      ) : (
        <Text size="xs" c="dimmed">
          other folds
        </Text>
      ),
      range_km2 === null ? "–" : rounded(range_km2),
    ];
  });
  const offered = scores.filter((one) => one.metric in (data[0]?.scores ?? {}));
  return (
    <Section
      title="Beside other runs"
      hint="Only runs that were tested on the same folds can be ranked. A difference whose interval spans 0 may be luck."
    >
      <MultiSelect
        size="xs"
        label="Compare with"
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
  );
}
