import { Anchor, Badge, Group, Loader, Stack, Text } from "@mantine/core";
import { Link } from "react-router";
import { api, type Schemas } from "../../api/client";
import { explain } from "../../api/problems";
import { Figure } from "../../components/ChartView";
import { amount, percent, score } from "../../lib/format";
import type { Place } from "../../map/scene";
import { hasAmounts } from "./quantities";
import { useCut } from "./useCut";

const TAG = { variant: "light", px: 6 } as const;

interface Props {
  run: Schemas["RunRead"];
  place: Place;
  editable: boolean;
}

const writerFor = (run: Props["run"]) => (hasAmounts(run.summary) ? amount : score);

function Sureness({ why, run, editable }: Omit<Props, "place"> & { why: Schemas["WhyRead"] }) {
  const { interval, fold_spread } = why;
  const written = writerFor(run);
  if (interval) {
    return (
      <Text size="xs">
        {percent(interval.level ?? 0.95)} interval {written(interval.low)} to{" "}
        {written(interval.high)}, from {interval.method}.
      </Text>
    );
  }
  return (
    <Text size="xs" c="dimmed">
      The folds' fits give {fold_spread.map(written).join(" to ")}, which understates the
      uncertainty.{" "}
      {editable && (
        <Anchor
          component={Link}
          inherit
          underline="always"
          to={`/projects/${run.project_id}/predict?run=${run.id}&predict=How+sure`}
        >
          Measure it
        </Anchor>
      )}
    </Text>
  );
}

/** The prediction at a place, how sure it is, and the reasons for it. */
export function WhyHere({ run, place, editable }: Props) {
  const [cut] = useCut(run);
  const { data: why, error } = api.useQuery("get", "/api/v1/runs/{run_id}/why", {
    params: { path: { run_id: run.id }, query: { lon: place.lng, lat: place.lat } },
  });
  if (error)
    return (
      <Text size="sm" maw={310}>
        {explain(error)}
      </Text>
    );
  if (!why) return <Loader size="sm" type="dots" />;
  return (
    <Stack gap={8} miw={310}>
      {why.likeliest_class && (
        <Text size="lg">
          Likeliest class: <b>{why.likeliest_class}</b>
        </Text>
      )}
      <Group gap={8} align="baseline">
        <Text fz={why.likeliest_class ? "md" : 26} fw={700} lh={1.1} c="forest.9">
          {writerFor(run)(why.prediction)}
        </Text>
        <Text size="sm">{why.output}</Text>
      </Group>
      <Group gap={4}>
        {/* These judge the rarest class alone, and would seem to contradict the likeliest. */}
        {!why.likeliest_class && (
          <>
            {" "}
            <Badge {...TAG} color={why.suitable ? "forest" : "gray"}>
              {why.suitable ? "Suitable" : "Not suitable"}
            </Badge>
            <Badge {...TAG} color="gray">
              {why.certainty}
            </Badge>
          </>
        )}
        <Badge {...TAG} color={why.extrapolation ? "orange" : "gray"}>
          {why.extrapolation ? "Extrapolation" : "No extrapolation"}
        </Badge>
      </Group>
      {cut !== undefined && !hasAmounts(run.summary) && (
        <Text size="xs">
          That is at the run's own threshold. At {score(cut)} it is{" "}
          {why.prediction >= cut ? "suitable" : "not suitable"}.
        </Text>
      )}
      <Sureness why={why} run={run} editable={editable} />
      <Text size="sm" fw={500}>
        {why.sentence}
      </Text>
      {why.beyond_training && (
        <Text size="xs" c="orange">
          Here {why.beyond_training} is beyond anything that the model was trained on.
        </Text>
      )}
      <Text size="xs" c="dimmed">
        {why.waterfall.title}. {why.waterfall.caption}
      </Text>
      <Figure chart={why.waterfall} />
    </Stack>
  );
}
