import "./legend.css";

import { ActionIcon, Checkbox, Group, Paper, Slider, Stack, Text } from "@mantine/core";
import { useMediaQuery } from "@mantine/hooks";
import { IconAdjustmentsHorizontal } from "@tabler/icons-react";
import { useState } from "react";
import { count } from "../lib/format";
import { AT_ONCE, useSmallScreen } from "../lib/useSmallScreen";
import { FoldLegend, MarksLegend, RasterLegend, ResidualLegend } from "./legends";
import type { Scene } from "./scene";

/** What the viewer chooses about how a scene is drawn. */
export interface Look {
  opacity: number;
  hatched: boolean;
  records: boolean;
  names: boolean;
}

// Opaque, so that a colour on the map is the legend's whatever lies beneath it.
export const USUAL_LOOK: Look = { opacity: 1, hatched: true, records: true, names: false };

interface Props {
  scene: Scene;
  look: Look;
  onChange: (look: Look) => void;
  /** What a click on the map gives. */
  answer: string;
}

/** The key to the map. Its switches fold away, and start folded on a small screen. */
export function Legend({ scene, look, onChange, answer }: Props) {
  const { raster, points, folds, residuals, allPoints, panes, features } = scene;
  const low = useMediaQuery("(max-height: 799px)", false, AT_ONCE);
  const small = useSmallScreen();
  const [chosen, setOpen] = useState<boolean | null>(null);
  const open = chosen ?? !(small || low);
  const tick = (name: "hatched" | "records" | "names", label: string) => (
    <Checkbox
      size="xs"
      label={label}
      checked={look[name]}
      onChange={({ target }) => onChange({ ...look, [name]: target.checked })}
    />
  );
  return (
    <Paper className="over-map legend" shadow="sm" aria-label="Legend" role="group">
      <div className="legend-key">
        {raster && <RasterLegend map={raster} title={panes && raster.interval?.of} />}
        {folds && <FoldLegend folds={folds} />}
        {residuals && <ResidualLegend />}
        <MarksLegend
          scene={scene}
          records={look.records && !residuals && (!folds || !!folds.blocks)}
          hatched={look.hatched}
        />
        {points && !allPoints && points.total > points.features.length && (
          <Text size="xs" c="dimmed">
            A sample of {count(points.features.length)} of {count(points.total)} points is drawn.
          </Text>
        )}
      </div>
      <ActionIcon
        className="legend-toggle"
        size={24}
        variant={open ? "light" : "subtle"}
        color="gray"
        aria-label="Map options"
        title="Map options"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <IconAdjustmentsHorizontal size={16} />
      </ActionIcon>
      {open && (
        <Stack className="legend-options" gap={6}>
          {raster?.hatching_url && tick("hatched", "Hatch extrapolation")}
          {points && tick("records", "Show records")}
          {raster && tick("names", "Names over the data")}
          {raster && (
            <Group gap="xs" wrap="nowrap" fz="xs" miw={160}>
              Opacity
              <Slider
                flex={1}
                size="sm"
                min={0}
                max={1}
                step={0.05}
                label={null}
                thumbLabel="Opacity"
                value={look.opacity}
                onChange={(opacity) => onChange({ ...look, opacity })}
              />
            </Group>
          )}
          {(raster || features) && (
            <Text size="xs" c="dimmed">
              {features
                ? `${features.title}: click one to find its row.`
                : `Click the map for ${answer}.`}
            </Text>
          )}
        </Stack>
      )}
    </Paper>
  );
}
