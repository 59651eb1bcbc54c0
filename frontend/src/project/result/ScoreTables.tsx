import { Button, SegmentedControl, Text } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { Rows } from "../../components/blocks";
import { score } from "../../lib/format";

type Score = Schemas["Score"];

const MAIN_SCORES = 6;
const BASELINES = {
  coin_flip: "Coin flip",
  no_skill: "No skill",
  always_present: "All yes",
  always_absent: "All no",
};

/** A figure over its spread. */
export function Stacked({ value, below }: { value: string; below?: string | false | null }) {
  return (
    <div style={{ whiteSpace: "nowrap" }}>
      {value}
      <Text size="xs" c="dimmed" fw={400}>
        {below}
      </Text>
    </div>
  );
}

export const between = (interval: number[] | null) => interval?.map(score).join(" to ");

const heldOut = ({ test, interval }: Score) => (
  <b>
    <Stacked value={score(test)} below={between(interval)} />
  </b>
);
const numbered = (values: unknown[] = []) => values.map((_, index) => String(index + 1));

interface View {
  label: string;
  head: (first?: Score) => string[];
  cells: (one: Score) => React.ReactNode[];
}

const VIEWS: Record<string, View> = {
  stages: {
    label: "Scores",
    head: () => ["Test", "Validation", "Training"],
    cells: (one) => [
      heldOut(one),
      <Stacked
        value={score(one.validation)}
        below={one.validation_sd != null && `± ${score(one.validation_sd)}`}
      />,
      score(one.training),
    ],
  },
  chance: {
    label: "Beside chance",
    head: () => ["Test", ...Object.values(BASELINES)],
    cells: (one) => [
      <b>{score(one.test)}</b>,
      ...Object.keys(BASELINES).map((name) => score(one.baselines[name])),
    ],
  },
  parts: {
    label: "Test parts",
    head: (first) => numbered(first?.test_by_part),
    cells: (one) => one.test_by_part.map(score),
  },
  folds: {
    label: "Tuning folds",
    head: (first) => numbered(first?.validation_by_fold),
    cells: (one) => one.validation_by_fold?.map(score) ?? [],
  },
};
const TEST_ALONE: View = { label: "Scores", head: () => ["Test"], cells: (one) => [heldOut(one)] };

export function ScoreTables({ scores }: { scores: Score[] }) {
  const [chosen, choose] = useState("stages");
  const [all, showAll] = useState(false);
  const fitted = !!scores[0]?.validation_by_fold?.length;
  const views = fitted ? VIEWS : { stages: TEST_ALONE, chance: VIEWS.chance as View };
  const view = (views as Record<string, View>)[chosen] ?? TEST_ALONE;
  const shown = all ? scores : scores.slice(0, MAIN_SCORES);
  const name = ({ label, help }: Score) => (
    <Text size="sm" component="abbr" title={help} td="underline dotted gray">
      {label}
    </Text>
  );
  return (
    <>
      <SegmentedControl
        size="xs"
        aria-label="Which scores"
        data={Object.entries(views).map(([value, { label }]) => ({ value, label }))}
        value={chosen}
        onChange={choose}
      />
      <Rows
        head={["Score", ...view.head(scores[0])]}
        body={shown.map((one) => [name(one), ...view.cells(one)])}
      />
      {shown.map(
        (one) =>
          one.undefined && (
            <Text key={one.metric} size="xs" c="dimmed">
              {one.label} is undefined. {one.undefined}
            </Text>
          ),
      )}
      <Button variant="subtle" size="compact-xs" w="fit-content" onClick={() => showAll(!all)}>
        {all ? "Show the main scores" : `Show all ${scores.length} scores`}
      </Button>
    </>
  );
}
