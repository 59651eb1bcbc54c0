import { useQuery } from "@tanstack/react-query";
import type { FeatureCollection } from "geojson";
import { useMemo } from "react";
import { api, fetchJson } from "../api/client";
import { useSearchParam } from "../lib/useSearchParam";
import { MapChoice } from "../map/MapChoice";
import { MapView } from "../map/MapView";
import type { Outline, Scene } from "../map/scene";
import { useInputScene } from "./useInputScene";
import type { Study } from "./useStudy";

const FOLD_VIEWS = [
  { value: "fold", label: "Tuning folds" },
  { value: "held_out_part", label: "Held-out data" },
];

/** Decides what the map shows at each step. */
export function StudyMap({ study, shows }: { study: Study; shows: "inputs" | "folds" | "result" }) {
  const { run, project } = study;
  const summary = shows === "inputs" ? undefined : run?.summary;
  const showsFolds = shows === "folds" && project.can_see_locations;
  const [chosenMap, chooseMap] = useSearchParam("map");
  const [chosenFolds, chooseFolds] = useSearchParam("folds");

  const inputs = useInputScene(study, !summary);
  const sites = api.useQuery(
    "get",
    "/api/v1/runs/{run_id}/sites",
    { params: { path: { run_id: run?.id ?? "" } } },
    { enabled: !!summary && project.can_see_locations, staleTime: "static" },
  ).data;
  const blocksUrl = run?.files.find(({ name }) => name === "blocks.geojson")?.url;
  const blocks = useQuery({
    queryKey: [blocksUrl],
    queryFn: () => fetchJson<FeatureCollection>(blocksUrl ?? ""),
    enabled: showsFolds && !!blocksUrl,
    staleTime: "static",
  }).data;

  const areaUrl = run?.files.find(({ name }) => name === "training_area.geojson")?.url;
  const outlines = useQuery({
    queryKey: [areaUrl],
    queryFn: async (): Promise<Outline[]> => [
      { kind: "training", geometry: await fetchJson(areaUrl ?? "") },
    ],
    enabled: !!summary && !!areaUrl,
    staleTime: "static",
  }).data;

  const by = chosenFolds === "held_out_part" ? chosenFolds : "fold";
  const folds = useMemo((): Scene["folds"] => {
    if (!summary) return undefined;
    const parts = by === "fold" ? summary.validation.folds : summary.performance.auc_by_part;
    // A random hold-out does not follow the blocks.
    const followsBlocks = by === "fold" || summary.validation.holdout !== "random";
    return { by, count: parts.length, blocks: followsBlocks ? blocks : undefined };
  }, [summary, by, blocks]);

  if (!summary || !run) return <MapView {...inputs} />;
  const points = sites?.total ? sites : undefined;
  const bounds = summary.map?.lonlat_bounds ?? points?.bounds;
  if (showsFolds && points) {
    return (
      <MapView scene={{ points, folds, bounds, presencesOnly: !!folds?.blocks }}>
        <MapChoice options={FOLD_VIEWS} value={by} onChange={chooseFolds} />
      </MapView>
    );
  }
  const raster = run.maps.find(({ name }) => name === chosenMap) ?? run.maps[0];
  const options = run.maps.map(({ name, title }) => ({ value: name, label: title }));
  return (
    <MapView scene={{ raster, points, bounds, outlines, presencesOnly: true }}>
      <MapChoice options={options} value={raster?.name} onChange={chooseMap} />
    </MapView>
  );
}
