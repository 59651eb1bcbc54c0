import { useQuery } from "@tanstack/react-query";
import type { FeatureCollection } from "geojson";
import { useMemo } from "react";
import { api, fetchJson } from "../api/client";
import { MapView } from "../map/MapView";
import { LEFT_OUT, type Outline, type Place } from "../map/scene";
import { useAnalyses } from "./analyses/useAnalyses";
import { useAnalysisScene } from "./analyses/useAnalysisScene";
import { MapPreview } from "./result/MapPreview";
import { eventOf } from "./result/quantities";
import { WhyHere } from "./result/WhyHere";
import { useResultScene } from "./result/useResultScene";
import { useFoldScene } from "./useFoldScene";
import { usePreview } from "./usePreview";
import { useInputScene } from "./useInputScene";
import type { Study } from "./useStudy";
import { useDrawnZones } from "./zones/useDrawnZones";

type Shows = "inputs" | "plan" | "folds" | "result" | "analyses";

/** Decides what the map shows at each step. */
export function StudyMap({ study, shows }: { study: Study; shows: Shows }) {
  const { run, project } = study;
  const summary = shows === "inputs" || shows === "plan" ? undefined : run?.summary;
  const showsFolds = shows === "folds" && project.can_see_locations;
  const { tab, result } = useAnalyses(study, shows === "analyses");
  const analysed = useAnalysisScene(result);
  const mapped = useResultScene(study, tab);
  const drawn = useDrawnZones(project.id);
  const zones = shows === "analyses" && tab === "Zones" ? drawn : undefined;

  const inputs = useInputScene(study, !summary);
  const { preview } = usePreview(study, shows === "plan");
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

  const folded = useFoldScene(
    summary?.validation ?? preview?.validation,
    summary ? blocks : ((preview?.blocks ?? undefined) as FeatureCollection | undefined),
    !!summary,
  );
  const planned = useMemo(() => {
    const points = preview?.validation && preview.points;
    const features = points?.features.filter(({ properties }) => properties.status !== LEFT_OUT);
    return (
      points &&
      features && {
        ...points,
        features,
        total: points.total - points.features.length + features.length,
      }
    );
  }, [preview]);

  if (shows === "plan" && planned) {
    const scene = { ...folded.scene, points: planned, bounds: inputs.scene.bounds };
    return <MapView scene={scene}>{folded.control}</MapView>;
  }
  if (analysed)
    return (
      <MapView scene={{ ...analysed.scene, outlines: zones?.outlines }} onDrawn={zones?.onDrawn}>
        {analysed.controls}
      </MapView>
    );
  if (run?.map_preview && shows !== "inputs" && shows !== "plan")
    return <MapPreview preview={run.map_preview} />;
  // A predictor beside a run's progress would pass for its result.
  if (run && !summary && shows !== "inputs" && shows !== "plan")
    return <MapView {...inputs} scene={{ ...inputs.scene, raster: undefined }} />;
  if (!summary || !run) return <MapView {...inputs} />;
  const points = sites?.total ? sites : undefined;
  const bounds = summary.map?.lonlat_bounds ?? points?.bounds;
  const found = eventOf(summary);
  if (showsFolds && points) {
    return <MapView scene={{ ...folded.scene, points, bounds, found }}>{folded.control}</MapView>;
  }
  // Small maps would be hidden by what is drawn over them.
  const drawnOver = mapped.scene.panes ? {} : { points, outlines: zones?.outlines ?? outlines };
  const why = (place: Place) => <WhyHere run={run} place={place} editable={project.can_edit} />;
  return (
    <MapView
      scene={{ ...mapped.scene, ...drawnOver, bounds, found, presencesOnly: true }}
      onDrawn={zones?.onDrawn}
      describePlace={mapped.explained ? why : undefined}
    >
      {mapped.controls}
    </MapView>
  );
}
