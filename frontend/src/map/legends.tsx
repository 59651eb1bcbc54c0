import { Box, Group, Text } from "@mantine/core";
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
  type Scene,
} from "./scene";

interface Item {
  label: string;
  colour?: string;
  shape?: "dot" | "line" | "hatching";
}

function Swatches({ items }: { items: Item[] }) {
  if (!items.length) return null;
  return (
    <div className="swatches" tabIndex={items.length > 5 ? 0 : undefined}>
      {items.map(({ colour, label, shape }) => (
        <span key={label}>
          <i data-shape={shape} style={{ color: colour }} />
          {label}
        </span>
      ))}
    </div>
  );
}

// The grey that tiles fade to.
const FADED = "linear-gradient(to bottom, #e1e1e100 15%, #e1e1e1)";

export function RasterLegend({ map, title }: { map: Schemas["MapRead"]; title?: string }) {
  const { kind, entries, threshold, fade } = map.legend;
  const [low, high] = [entries[0]?.value ?? 0, entries.at(-1)?.value ?? 1];
  const gradient = `linear-gradient(to right, ${entries.map(({ colour }) => colour).join()})`;
  return (
    <div>
      <Text className="legend-title">{title ?? map.title}</Text>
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
                w={3}
                className="cut"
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
  const tuning = folds.by === "fold";
  const items = numbers.map((fold) => ({
    colour: foldColour(fold),
    label: folds.count > 1 || tuning ? String(fold) : "Held out",
  }));
  const unnumbered = folds.blocks?.features.some(({ properties }) => !properties?.[folds.by]);
  if (unnumbered) items.push({ colour: NO_FOLD_COLOUR, label: tuning ? "Held out" : "Training" });
  return (
    <div>
      <Text className="legend-title">{tuning ? "Tuning folds" : "Held-out parts"}</Text>
      <Swatches items={items} />
    </div>
  );
}

export function ResidualLegend() {
  return (
    <div>
      <Text className="legend-title">Observed minus predicted</Text>
      <Box h={12} bg={`linear-gradient(to right, ${RESIDUAL_COLOURS.join()})`} bdrs={2} />
      <Group justify="space-between" fz="xs" mt={2}>
        <span>−1, too high</span>
        <span>1, too low</span>
      </Group>
    </div>
  );
}

function recordItems(scene: Scene): Item[] {
  const all = scene.points?.features.map(({ properties }) => properties) ?? [];
  const facts = all.filter(({ presence }) => presence || !scene.presencesOnly);
  const items = [{ colour: PRESENCE_COLOUR, label: upperFirst(scene.found ?? "presence") }];
  if (facts.some(({ presence, status }) => !presence && !status)) {
    items.push({ colour: ZERO_COLOUR, label: "Zero" });
  }
  items.push(...STATUSES.filter((_, code) => code && facts.some(({ status }) => status === code)));
  if (scene.allPoints) items.push({ colour: UNSAMPLED_COLOUR, label: "All other records" });
  return items.map((item) => ({ ...item, shape: "dot" }));
}

/** Whatever is drawn over the colours: records, outlines and hatching. */
export function MarksLegend(props: { scene: Scene; records: boolean; hatched: boolean }) {
  const { points, outlines = [], raster } = props.scene;
  const items = points && props.records ? recordItems(props.scene) : [];
  for (const kind of new Set(outlines.map(({ kind }) => kind)))
    items.push({ ...OUTLINES[kind], shape: "line" });
  if (props.hatched && raster?.hatching_url)
    items.push({ label: "Outside the area of applicability", shape: "hatching" });
  return <Swatches items={items} />;
}
