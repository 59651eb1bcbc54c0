import { Group, Paper, Slider, Switch } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { useView } from "../../lib/useSearchParam";
import { useFeatures } from "../../map/features";
import { counterpart, MapList } from "../../map/MapChoice";
import type { Scene } from "../../map/scene";
import { PRESENT, useShownMaps } from "./useShownMaps";

type Scenario = Schemas["ScenarioResult"];

/** The periods of a scenario's climate model and pathway, in order. */
function seriesOf(scenario: Scenario, all: Scenario[]): Scenario[] {
  if (scenario.mid_year === null) return [];
  const alike = ({ climate_model, pathway, mid_year, own_extent }: Scenario) =>
    climate_model === scenario.climate_model &&
    pathway === scenario.pathway &&
    mid_year !== null &&
    !own_extent;
  return all.filter(alike).sort((a, b) => (a.mid_year ?? 0) - (b.mid_year ?? 0));
}

/** An analysis's maps, with the controls that choose among them. */
export function useAnalysisScene(result: Schemas["Findings"] | null | undefined) {
  const [, change] = useView();
  const { chosen, scenario, comparable, now, raster, against } = useShownMaps(result);
  const features = useFeatures(result);
  if (!result || !chosen || !raster) return null;

  const { maps, scenarios = [] } = result;
  function labelOf(group: string) {
    if (group === PRESENT) return "Present";
    const label = scenarios.find(({ name }) => name === group)?.label;
    return label && scenarios.filter((one) => one.label === label).length === 1 ? label : group;
  }
  const series = scenario ? seriesOf(scenario, scenarios) : [];
  const periods = ["Present", ...series.map(({ period }) => period ?? "")];
  function travel(step: number) {
    const to = series[step - 1];
    const map = to && raster && counterpart(maps, chosen ?? raster, to.name);
    change(map ? { map: map.name, now: "" } : { now: "1" });
  }
  const scene: Scene = {
    raster,
    features,
    bounds: raster.bounds,
    swipe: against && { raster: against, labels: ["Present", labelOf(raster.group ?? "")] },
  };
  const controls = (
    <>
      <MapList
        maps={maps}
        shown={raster}
        labelOf={labelOf}
        onChange={(map) => change({ map, now: "" })}
      />
      {comparable && (
        <Paper shadow="sm" px="sm" py={8}>
          <Group gap="sm">
            {series.length > 0 && (
              <Slider
                w={Math.min(420, 100 * series.length)}
                mx={26}
                mb={18}
                size="sm"
                min={0}
                max={series.length}
                label={null}
                thumbLabel="Time"
                thumbValueText={(step) => periods[step] ?? ""}
                marks={periods.map((label, value) => ({ value, label }))}
                styles={{ markLabel: { fontSize: 11, color: "var(--mantine-color-dimmed)" } }}
                value={now ? 0 : series.findIndex((one) => one === scenario) + 1}
                onChange={travel}
              />
            )}
            <Switch
              size="xs"
              label="Swipe against the present"
              checked={!!against}
              onChange={({ target }) => change({ swipe: target.checked ? "1" : "", now: "" })}
            />
          </Group>
        </Paper>
      )}
    </>
  );
  return { scene, controls };
}
