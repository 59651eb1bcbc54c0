import type { Schemas } from "../../api/client";
import { useView } from "../../lib/useSearchParam";

export const PRESENT = "present";

/** Which of an analysis's maps the URL asks for, and the present's map to swipe against. */
export function useShownMaps(result: Schemas["Findings"] | null | undefined) {
  const [view] = useView();
  const maps = result?.maps ?? [];
  const chosen =
    maps.find(({ name }) => name === view.get("map")) ??
    maps.find(({ group }) => group !== PRESENT) ??
    maps[0];
  const scenario = result?.scenarios?.find(({ name }) => name === chosen?.group);
  const of = (group?: string, title?: string) =>
    maps.find((map) => map.group === group && map.title === title);
  // The present has no map of change, so the ranges stand in for it.
  const title = of(PRESENT, chosen?.title) ? chosen?.title : "Range";
  const present = scenario && !scenario.own_extent ? of(PRESENT, title) : undefined;
  const now = !!present && view.has("now");
  const swiping = !!present && !now && view.has("swipe");
  return {
    chosen,
    scenario,
    comparable: !!present,
    now,
    raster: now ? present : swiping ? of(scenario?.name, title) : chosen,
    against: swiping ? present : undefined,
  };
}
