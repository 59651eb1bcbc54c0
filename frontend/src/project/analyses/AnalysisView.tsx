import { Alert, Button, Group, Select, Stack, Text } from "@mantine/core";
import { useEffect, useRef } from "react";
import { api, type Schemas } from "../../api/client";
import { withoutFlags } from "../../api/problems";
import { DeleteButton, Trouble, Waiting } from "../../components/blocks";
import { ChartView } from "../../components/ChartView";
import { Listings } from "../../components/DataTable";
import { JobProgress } from "../../components/JobProgress";
import { Notes } from "../../components/Notes";
import { Explained } from "../../glossary/Explained";
import { when } from "../../lib/format";
import { useChosenFeature } from "../../map/features";
import { Downloads } from "../result/Downloads";
import { isActive } from "../useStudy";
import { ScenarioFigures } from "./ScenarioFigures";
import type { TabAnalyses } from "./useAnalyses";
import { useShownMaps } from "./useShownMaps";

const MANY_CHARTS = 4;
const FOR_PEOPLE = /\.(csv|xlsx|gpkg|gpx|kml)$/;

function Findings({ result }: { result: Schemas["Findings"] }) {
  const { headline, notes, charts, tables, files } = result;
  const [chosen, choose] = useChosenFeature();
  const link = result.features ? { table: result.features.table, chosen, choose } : undefined;
  const { raster, scenario } = useShownMaps(result);
  const tabular = files.map(({ name }) => name).filter((name) => FOR_PEOPLE.test(name));
  return (
    <>
      <Text size="sm">
        <Explained>{headline}</Explained>
      </Text>
      {scenario && <ScenarioFigures scenario={scenario} present={result.present} />}
      {charts.slice(0, MANY_CHARTS).map((chart) => (
        <ChartView key={chart.id} chart={chart} />
      ))}
      <Listings tables={tables} link={link} />
      <Notes notes={notes} />
      {charts.slice(MANY_CHARTS).map((chart) => (
        <ChartView key={chart.id} chart={chart} lazyHeight={200} />
      ))}
      <Downloads
        files={files}
        main={[raster?.file, ...(tabular.length ? tabular : ["analysis.json"])]}
      />
    </>
  );
}

interface Props {
  analyses: TabAnalyses;
  editable: boolean;
  nameOf: (analysis: Schemas["AnalysisBrief"]) => string;
}

/** The chosen analysis of any kind: its progress, its failure or what it found. */
export function AnalysisView({ analyses, editable, nameOf }: Props) {
  const { listed, chosen, result, error, choose } = analyses;
  const remove = api.useMutation("delete", "/api/v1/analyses/{analysis_id}");
  const top = useRef<HTMLDivElement>(null);
  const active = isActive(chosen);
  // The button that started it may be far below.
  useEffect(() => {
    if (active) top.current?.scrollIntoView({ block: "nearest" });
  }, [active, chosen?.id]);
  if (!chosen) return <Trouble error={error} />;

  const discard = () => remove.mutate({ params: { path: { analysis_id: chosen.id } } });
  const outcome = () => {
    if (chosen.status === "succeeded")
      return result ? <Findings key={chosen.id} result={result} /> : <Waiting error={error} />;
    if (chosen.error) return <Trouble error={withoutFlags(chosen.error)} />;
    if (!active) return <Alert color="gray">It was cancelled.</Alert>;
    return (
      <Stack gap="xs">
        <JobProgress stage={chosen.stage} progress={chosen.progress} />
        {editable && (
          <Button variant="default" w="fit-content" loading={remove.isPending} onClick={discard}>
            Cancel
          </Button>
        )}
      </Stack>
    );
  };
  return (
    <Stack gap="md" ref={top}>
      <Group gap="xs" wrap="nowrap">
        <Select
          aria-label="Which analysis"
          size="xs"
          flex={1}
          data={listed.map((one) => ({
            value: one.id,
            label: `${nameOf(one)} · ${when(one.created_at)}`,
          }))}
          value={chosen.id}
          allowDeselect={false}
          onChange={(id) => id && choose(id)}
        />
        {editable && <DeleteButton name={nameOf(chosen)} onDelete={discard} />}
      </Group>
      {outcome()}
    </Stack>
  );
}
