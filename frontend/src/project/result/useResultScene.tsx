import { Paper, Switch, Text } from "@mantine/core";
import { useMemo } from "react";
import type { Schemas } from "../../api/client";
import { useView } from "../../lib/useSearchParam";
import { intervalOf } from "../../map/intervals";
import { MapList } from "../../map/MapChoice";
import type { Study } from "../useStudy";
import { useClasses } from "./useClasses";
import { useCut } from "./useCut";

/** Besides the first, the maps whose values a place's card of reasons speaks of. */
const EXPLAINED = ["suitability", "range", "certainty", "faded", "lower", "upper"];

function whyNoMap({ map }: Schemas["Summary"]) {
  if (!map) return "This run had no layers, so it has no map.";
  if (!map.crs) return "The layers have no CRS, so the map cannot be shown here.";
  return "This map is withheld. The notes say why.";
}

/** Which of a run's maps is shown, alone or between the ends of its interval. */
export function useResultScene({ run, project }: Study, tab: string) {
  const [view, change] = useView();
  const [chosenMap, sideBySide] = [view.get("map"), view.has("three")];
  const [cut] = useCut(run);
  const { kind, classes } = useClasses(run);
  const maps = run?.maps;
  const chosen = useMemo(() => {
    if (classes?.map) return classes.map;
    const wanted =
      chosenMap ?? (tab === "How sure" ? "certainty" : cut === undefined ? undefined : "range");
    const own = maps?.find(({ name }) => name === wanted) ?? maps?.[0];
    return own &&
      ["suitability", "range"].includes(own.name) &&
      cut !== undefined &&
      project.can_see_locations
      ? { ...own, legend: { ...own.legend, threshold: cut } }
      : own;
  }, [classes, maps, chosenMap, tab, cut, project.can_see_locations]);
  const interval = useMemo(() => intervalOf(maps ?? [], chosen), [maps, chosen]);
  const panes = sideBySide ? interval : undefined;
  const raster = panes?.[1].raster ?? chosen;

  function choose(map: string) {
    if (map === kind) return;
    const ends = maps?.find(({ name }) => name === map)?.interval;
    change(ends ? { map } : { map, three: "" });
  }
  const inClasses = kind && classes?.map && { name: kind, title: "Classes" };
  const listed = [...(maps ?? []), ...(inClasses ? [{ ...inClasses, group: null }] : [])];
  const controls = (
    <div className="control-row">
      <MapList maps={listed} shown={inClasses ? listed.at(-1) : raster} onChange={choose} />
      {run?.summary && !maps?.length && (
        <Paper shadow="sm" p="sm">
          <Text size="sm">{whyNoMap(run.summary)}</Text>
        </Paper>
      )}
      {interval && (
        <Paper shadow="sm" px="sm" py={10}>
          <Switch
            size="xs"
            label="Low and high, side by side"
            checked={!!panes}
            onChange={({ target }) => change({ three: target.checked ? "1" : "" })}
          />
        </Paper>
      )}
    </div>
  );
  const explained = !panes && [maps?.[0]?.name, ...EXPLAINED].includes(raster?.name);
  return { scene: { raster, panes }, controls, explained: explained && project.can_see_locations };
}
