import { Paper, SimpleGrid, Text } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { Explained } from "../../glossary/Explained";
import { amount, count, extrapolated, percent, rounded } from "../../lib/format";
import { hasClasses } from "./quantities";

type Summary = Schemas["Summary"];
/** A value, and the lines under it. */
type Figure = [string, ...string[]];

function ofQuantity({ scores, classes, coverage, interval_level }: Schemas["QuantitySummary"]) {
  const figures: Figure[] = [];
  function add(metric: string, figure: (test: number, constant: number | null) => Figure) {
    const found = scores.find((one) => one.metric === metric);
    if (found?.test != null) figures.push(figure(found.test, found.baseline));
  }
  if (classes?.length) {
    add("multiclass_accuracy", (test, constant) => [
      `${percent(test)} right`,
      "of held-out sites",
      constant === null ? "" : `${percent(constant)} by always naming the commonest class`,
    ]);
    add("multiclass_mcc", (test) => [`MCC ${test.toFixed(2)}`, "0 is chance, and 1 is perfect"]);
    return figures;
  }
  add("rank_correlation", (test) => [
    test.toFixed(2),
    "rank correlation: 1 puts all held-out sites in order",
  ]);
  add("mae", (test, constant) => [
    `± ${amount(test)}`,
    `average error at a site, against ${amount(constant)} without a model`,
  ]);
  if (coverage != null && interval_level) {
    const within = `of held-out sites fell within their ${percent(interval_level)} interval`;
    figures.push([percent(coverage), within]);
  }
  return figures;
}

function figuresOf(summary: Summary): Figure[] {
  const { range_km2, extrapolated_share, map, performance, quantity } = summary;
  const figures = quantity ? ofQuantity(quantity) : [];
  if (hasClasses(summary)) return figures;
  if (range_km2 !== null && map?.mapped_km2) {
    const within = `suitable, of ${rounded(map.mapped_km2)} km²`;
    figures.push([`${rounded(range_km2)} km²`, within, extrapolated(extrapolated_share)]);
  }
  if (figures.length < 4) {
    const tested = `on ${count(performance.test_presences)} held-out presences`;
    figures.push([`AUC ${performance.auc.toFixed(2)}`, tested]);
  }
  return figures;
}

export function KeyFigures({ summary }: { summary: Summary }) {
  return (
    <SimpleGrid cols={2} spacing="xs">
      {figuresOf(summary).map(([value, ...lines], at) => (
        <Paper key={at} bg="forest.0" p="sm">
          <Text fz={22} fw={700} c="var(--mantine-primary-color-light-color)" lh={1.2}>
            <Explained>{value}</Explained>
          </Text>
          {lines.map((line) => (
            <Text key={line} size="xs" c="dimmed">
              <Explained>{line}</Explained>
            </Text>
          ))}
        </Paper>
      ))}
    </SimpleGrid>
  );
}
