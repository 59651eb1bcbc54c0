import { Group, SegmentedControl, Select, Stack, Text } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import { api, type Schemas } from "../../api/client";
import { Section, Trouble, Waiting } from "../../components/blocks";
import { Figure } from "../../components/ChartView";
import { useSearchParam, useView } from "../../lib/useSearchParam";

type Chart = Schemas["Chart"];

const METHODS = [
  { value: "permutation", label: "Permutation" },
  { value: "shapley", label: "Shapley" },
  { value: "native", label: "The learner's own" },
];
const CURVES = [
  { value: "dependence", label: "Partial dependence" },
  { value: "local", label: "Local effects" },
  { value: "individual", label: "Individual" },
];

function Importance({ charts }: { charts: Chart[] }) {
  const [chosen, choose] = useSearchParam("importance");
  const offered = METHODS.flatMap((method) => {
    const chart = charts.find(({ id }) => id === `importance:${method.value}`);
    return chart ? [{ ...method, chart }] : [];
  });
  const shown = offered.find(({ value }) => value === chosen) ?? offered[0];
  if (!shown) return null;
  return (
    <Section title={shown.chart.title}>
      <SegmentedControl
        size="xs"
        aria-label="Measure of importance"
        data={offered}
        value={shown.value}
        onChange={choose}
      />
      <Text size="sm" c="dimmed">
        {shown.chart.caption}
      </Text>
      <Figure chart={shown.chart} />
    </Section>
  );
}

function Curves({ charts }: { charts: Chart[] }) {
  const [chosen, choose] = useSearchParam("curves");
  const kind = CURVES.find(({ value }) => value === chosen)?.value ?? "dependence";
  const curves = charts.filter(({ id }) => id.startsWith(`${kind}:`));
  // Those of classes lack only the sentence about the ticks.
  const [caption] = curves.map((one) => one.caption).sort((a, b) => b.length - a.length);
  return (
    <Section title="How it responds to each predictor">
      <SegmentedControl
        size="xs"
        aria-label="Kind of curve"
        data={CURVES}
        value={kind}
        onChange={choose}
      />
      <Text size="sm" c="dimmed">
        {caption}
      </Text>
      {curves.map((chart) => (
        <Stack key={chart.title} gap={0}>
          <Text size="sm" fw={600}>
            {chart.title}
          </Text>
          <Figure chart={chart} lazyHeight={200} />
        </Stack>
      ))}
    </Section>
  );
}

function Surface({ runId, names }: { runId: string; names: string[] }) {
  const [view, change] = useView();
  const pick = (key: string, among: string[]) =>
    among.find((name) => name === view.get(key)) ?? among[0] ?? "";
  const first = pick("first", names);
  const others = names.filter((name) => name !== first);
  const second = pick("second", others);
  const { data, error, isPlaceholderData } = api.useQuery(
    "get",
    "/api/v1/runs/{run_id}/surface",
    { params: { path: { run_id: runId }, query: { first, second } } },
    { staleTime: "static", placeholderData: keepPreviousData },
  );
  const common = { size: "xs", allowDeselect: false, searchable: true };
  return (
    <Section title="Two predictors together" hint={data?.caption}>
      <Group grow gap="xs">
        <Select
          {...common}
          label="Across"
          data={names}
          value={first}
          onChange={(name) => name && change({ first: name })}
        />
        <Select
          {...common}
          label="Up"
          data={others}
          value={second}
          onChange={(name) => name && change({ second: name })}
        />
      </Group>
      <Trouble error={error} />
      <Stack gap="xs" opacity={isPlaceholderData ? 0.4 : 1} mih={330}>
        {data && <Figure chart={data} />}
      </Stack>
    </Section>
  );
}

/** What the model learned. */
export function Explain({ run }: { run: Schemas["RunRead"] }) {
  const { data, error } = api.useQuery(
    "get",
    "/api/v1/runs/{run_id}/explanation",
    { params: { path: { run_id: run.id } } },
    { staleTime: "static" },
  );
  if (!data) return <Waiting error={error} />;
  const names = data.curves.map(({ predictor }) => predictor);
  return (
    <>
      <Importance charts={data.charts} />
      <Curves charts={data.charts} />
      {names.length > 1 && <Surface runId={run.id} names={names} />}
    </>
  );
}
