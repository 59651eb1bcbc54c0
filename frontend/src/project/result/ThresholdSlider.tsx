import { Button, Group, Select, SimpleGrid, Slider, Text } from "@mantine/core";
import { useThrottledCallback } from "@mantine/hooks";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { Section } from "../../components/blocks";
import { extrapolated, rounded, score } from "../../lib/format";
import { useSpecSchema } from "../model/specSchema";
import { eventOf } from "./quantities";
import { useAssessment, useCut } from "./useCut";

const LEVELS = 1000;
// Rounded down, so that a rule's cut still finds the presences that it was chosen for.
const roundedDown = (cut: number) => Math.floor(cut * LEVELS + 1e-4) / LEVELS;

interface Props {
  run: Schemas["RunRead"];
  /** Without a table of classes, which has its own figures and download. */
  alone: boolean;
}

/** The scores, the km² and the map at any threshold. Nothing is refitted. */
export function ThresholdSlider({ run, alone }: Props) {
  const assessment = useAssessment(run).data;
  const rules = useSpecSchema()?.properties?.threshold?.properties?.rule?.["x-options"] ?? [];
  const [shown, show] = useCut(run);
  const [tried, setTried] = useState(shown);
  const showSoon = useThrottledCallback(show, 350);
  if (!assessment) return null;

  const { chosen, by_rule, scores, range_km2, extrapolated_share } = assessment.thresholds;
  const cut = tried ?? roundedDown(chosen);
  const level = Math.round(cut * LEVELS);
  const km2 = tried === undefined ? run.summary?.range_km2 : range_km2?.[level];
  const outside =
    tried === undefined ? run.summary?.extrapolated_share : extrapolated_share?.[level];
  const cuts = rules.flatMap(({ value, label }) => {
    const own = by_rule[value];
    return own === undefined ? [] : [{ value, label, cut: roundedDown(own) }];
  });
  const about = run.summary?.quantity
    ? `It applies to the chance of ${eventOf(run.summary)}. `
    : "";
  function move(to?: number) {
    setTried(to);
    showSoon(to);
  }
  return (
    <Section
      title="Try another threshold"
      hint={`${about}A lower one finds more presences, and calls more land suitable. The run keeps its own.`}
    >
      <Slider
        min={0}
        max={1}
        step={1 / LEVELS}
        label={null}
        thumbLabel="Threshold"
        marks={[{ value: roundedDown(chosen) }]}
        value={cut}
        onChange={move}
      />
      <Group justify="space-between" wrap="nowrap">
        <Text fw={600} role="status" aria-label="At this threshold">
          {km2 == null ? "From" : `${rounded(km2)} km² from`} {(tried ?? chosen).toFixed(3)}
          <Text span display="block" size="xs" c="dimmed">
            {extrapolated(outside)}
          </Text>
        </Text>
        <Select
          size="xs"
          w={150}
          aria-label="Go to a rule's threshold"
          placeholder="Go to a rule"
          data={cuts.map(({ value, label }) => ({ value, label }))}
          value={null}
          onChange={(rule) => move(cuts.find(({ value }) => value === rule)?.cut)}
        />
      </Group>
      {alone && (
        <SimpleGrid cols={4} spacing={6}>
          {assessment.scores
            .filter(({ metric }) => metric in scores)
            .map(({ metric, label, help, test }) => (
              <div key={metric} title={help}>
                <Text size="xs" c="dimmed">
                  {label}
                </Text>
                <Text size="sm" fw={600}>
                  {score(tried === undefined ? test : scores[metric]?.[level])}
                </Text>
              </div>
            ))}
        </SimpleGrid>
      )}
      {tried !== undefined && (
        <Group gap="xs" grow>
          {alone && run.maps.length > 0 && (
            <Button
              size="xs"
              variant="light"
              component="a"
              download
              href={`/api/v1/runs/${run.id}/cut/range.tif?threshold=${cut}`}
            >
              Download this range map
            </Button>
          )}
          <Button size="xs" variant="default" onClick={() => move()}>
            Back to the run's own
          </Button>
        </Group>
      )}
    </Section>
  );
}
