import { Box, Stack, Text } from "@mantine/core";
import { Section } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { FoldCounts, SourceFolds } from "../FoldCounts";
import { ChartView } from "../../components/ChartView";
import { usePreview } from "../usePreview";
import type { Study } from "../useStudy";

/** How the next run would be tested. The map shows the same folds. */
export function FoldPreview({ study }: { study: Study }) {
  const { preview, current } = usePreview(study);
  const folds = preview?.validation;
  if (!folds) return null;
  return (
    <Box opacity={current ? 1 : 0.5}>
      <Stack gap="sm">
        <Section title="How it will be tested" hint={folds.block_reason}>
          <FoldCounts noun="Held-out part" folds={folds.tests} />
          <SourceFolds sources={preview.sources} />
          <Folds sections={{ "Tuning folds": <FoldCounts noun="Fold" folds={folds.folds} /> }} />
        </Section>
        {preview.charts.map((chart) => (
          <ChartView key={chart.id} chart={chart} />
        ))}
        {!preview.charts.length && <Text size="sm">{folds.distance_remark}</Text>}
      </Stack>
    </Box>
  );
}
