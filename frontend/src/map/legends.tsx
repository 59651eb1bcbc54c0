import { Box, Checkbox, ColorSwatch, Group, Text } from "@mantine/core";
import { upperFirst } from "@mantine/hooks";
import type { Schemas } from "../api/client";
import { rounded } from "../lib/format";
import {
  foldColour,
  NO_FOLD_COLOUR,
  OUTLINES,
  RESIDUAL_COLOURS,
  STATUSES,
  UNSAMPLED_COLOUR,
  PRESENCE_COLOUR,
  ZERO_COLOUR,
  type Outline,
  type Scene,
} from "./scene";

function Swatches({
  items,
  round,
}: {
  items: { colour: string; label: string }[];
  round?: boolean;
}) {
  return (
    <Group gap={10} style={{ rowGap: 2, overflowY: "auto" }} mah={130}>
      {items.map(({ colour, label }) => (
        <Group key={label} gap={4} wrap="nowrap">
          <ColorSwatch color={colour} size={12} radius={round ? "xl" : 2} />
          <Text size="xs">{label}</Text>
        </Group>
      ))}
    </Group>
  );
}

// The grey that tiles fade to.
const FADED = "linear-gradient(to bottom, #e1e1e100 15%, #e1e1e1)";

export function HatchingLegend(props: { shown: boolean; onChange: (shown: boolean) => void }) {
  return (
    <Group gap={6} wrap="nowrap" justify="space-between">
      <Checkbox
        size="xs"
        label="Hatch extrapolation"
        description="Outside the area of applicability"
        styles={{ description: { marginTop: 0 } }}
        checked={props.shown}
        onChange={({ target }) => props.onChange(target.checked)}
      />
      <div className="hatching" />
    </Group>
  );
}

export function RasterLegend({ map, title }: { map: Schemas["MapRead"]; title?: string }) {
  const { kind, entries, threshold, fade } = map.legend;
  const [low, high] = [entries[0]?.value ?? 0, entries.at(-1)?.value ?? 1];
  const gradient = `linear-gradient(to right, ${entries.map(({ colour }) => colour).join()})`;
  return (
    <div>
      <Text size="sm" fw={600} mb={4}>
        {title ?? map.title}
      </Text>
      {kind === "classes" ? (
        <Swatches items={entries} />
      ) : (
        <>
          <Box
            h={fade ? 40 : 12}
            bg={fade ? `${FADED}, ${gradient}` : gradient}
            bdrs={2}
            pos="relative"
          >
            {threshold != null && (
              <Box
                pos="absolute"
                left={`${(100 * (threshold - low)) / (high - low)}%`}
                top={-3}
                bottom={-3}
                w={2}
                bg="dark"
              />
            )}
          </Box>
          <Group justify="space-between" fz="xs" mt={2}>
            <span>{entries[0]?.label}</span>
            {threshold != null && <span>suitable from {threshold.toPrecision(2)}</span>}
            {threshold == null && low === -high && <span>0</span>}
            <span>{entries.at(-1)?.label}</span>
          </Group>
          {fade && (
            <Text size="xs" c="dimmed">
              The greyer, the less sure. {fade.label}: all grey from {rounded(fade.full_at)}.
            </Text>
          )}
        </>
      )}
    </div>
  );
}

export function FoldLegend({ folds }: { folds: NonNullable<Scene["folds"]> }) {
  const numbers = Array.from({ length: folds.count }, (_, index) => index + 1);
  const items = numbers.map((fold) => ({ colour: foldColour(fold), label: String(fold) }));
  const tuning = folds.by === "fold";
  const unnumbered = folds.blocks?.features.some(({ properties }) => !properties?.[folds.by]);
  if (unnumbered) items.push({ colour: NO_FOLD_COLOUR, label: tuning ? "Held out" : "Training" });
  return (
    <div>
      <Text size="sm" fw={600} mb={4}>
        {tuning ? "Tuning folds" : "Held-out parts"}
      </Text>
      <Swatches items={items} />
    </div>
  );
}

export function ResidualLegend() {
  return (
    <div>
      <Text size="sm" fw={600} mb={4}>
        Observed minus predicted
      </Text>
      <Box h={12} bg={`linear-gradient(to right, ${RESIDUAL_COLOURS.join()})`} bdrs={2} />
      <Group justify="space-between" fz="xs" mt={2}>
        <span>−1, too high</span>
        <span>1, too low</span>
      </Group>
    </div>
  );
}

export function PointLegend({ scene }: { scene: Scene }) {
  const all = scene.points?.features.map(({ properties }) => properties) ?? [];
  const facts = all.filter(({ presence }) => presence || !scene.presencesOnly);
  const items = [{ colour: PRESENCE_COLOUR, label: upperFirst(scene.found ?? "presence") }];
  if (facts.some(({ presence, status }) => !presence && !status)) {
    items.push({ colour: ZERO_COLOUR, label: "Zero" });
  }
  items.push(...STATUSES.filter((_, code) => code && facts.some(({ status }) => status === code)));
  if (scene.allPoints) items.push({ colour: UNSAMPLED_COLOUR, label: "All other records" });
  return <Swatches items={items} round />;
}

export function OutlineLegend({ outlines }: { outlines: Outline[] }) {
  return <Swatches items={[...new Set(outlines.map(({ kind }) => OUTLINES[kind]))]} />;
}
