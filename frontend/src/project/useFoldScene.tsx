import type { FeatureCollection } from "geojson";
import { useMemo } from "react";
import type { Schemas } from "../api/client";
import { useSearchParam } from "../lib/useSearchParam";
import { MapChoice } from "../map/MapChoice";
import type { Scene } from "../map/scene";

const VIEWS = [
  { value: "held_out_part", label: "Held-out data" },
  { value: "fold", label: "Tuning folds" },
];
const RESIDUALS = { value: "residual", label: "Residuals" };

/** What a scene needs to show a run's folds, or a preview's, and the control that chooses. */
export function useFoldScene(
  validation: Schemas["FoldsView"] | null | undefined,
  blocks: FeatureCollection | undefined,
  fitted: boolean,
) {
  const [chosen, choose] = useSearchParam("folds");
  const options = fitted ? [...VIEWS, RESIDUALS] : VIEWS;
  const view = options.find(({ value }) => value === chosen)?.value ?? "held_out_part";
  const scene = useMemo((): Scene => {
    if (!validation) return {};
    if (view === "residual") return { residuals: true };
    const { scheme, holdout, folds, tests } = validation;
    const by = view === "fold" ? view : "held_out_part";
    const tiled =
      by === "fold" || holdout === "nested" ? scheme === "blocks" : holdout === "blocks";
    const count = (by === "fold" ? folds : tests).length;
    return { folds: { by, count, blocks: tiled ? blocks : undefined }, presencesOnly: tiled };
  }, [validation, view, blocks]);
  return { scene, control: <MapChoice options={options} value={view} onChange={choose} /> };
}
