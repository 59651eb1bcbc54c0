import { ColorSwatch, Group } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { Rows, Section } from "../../components/blocks";
import { percent, rounded, score } from "../../lib/format";

/** What every run knows of its own certainty. */
export function Certainty({
  run,
  summary,
}: {
  run: Schemas["RunRead"];
  summary: Schemas["Summary"];
}) {
  const { level, cuts, classes } = summary.certainty;
  const colours = run.maps.find(({ name }) => name === "certainty")?.legend.entries;
  const mapped = classes.some(({ km2 }) => km2 !== null);
  const body = classes.map(({ label, km2, extrapolated_share }, index) => [
    <Group gap={6} wrap="nowrap">
      {colours?.[index] && <ColorSwatch color={colours[index].colour} size={12} radius={2} />}
      {label}
    </Group>,
    km2 === null ? "–" : rounded(km2),
    extrapolated_share === null ? "–" : percent(extrapolated_share),
  ]);
  return (
    <Section
      title="Where the model is sure"
      hint={`It is unsure of predictions from ${cuts.map(score).join(" to ")}. These limits were set on held-out records, so that about ${percent(1 - level)} of presences, at most, fall in the lowest class.`}
    >
      {mapped && <Rows head={["Class", "km²", "Extrapolated"]} body={body} />}
    </Section>
  );
}
