import { Paper, Text } from "@mantine/core";
import { api } from "../../api/client";
import { useSearchParam } from "../../lib/useSearchParam";
import { MapView } from "../../map/MapView";
import { useAnalysisScene } from "../analyses/useAnalysisScene";
import type { Study } from "../useStudy";
import { useBatches } from "./useBatches";

/** The open analysis, or else the range of the chosen species. */
export function BatchMap({ study }: { study: Study }) {
  const { batch, analyses } = useBatches(study);
  const analysed = useAnalysisScene(analyses.result);
  const [name] = useSearchParam("species");
  const modelled = batch?.species.filter(({ figures }) => figures);
  const shown = name ? modelled?.find(({ species }) => species === name) : modelled?.[0];
  const run = api.useQuery(
    "get",
    "/api/v1/runs/{run_id}",
    { params: { path: { run_id: shown?.run_id ?? "" } } },
    { enabled: !!shown && !analysed, staleTime: "static" },
  ).data;

  if (analysed) return <MapView scene={analysed.scene}>{analysed.controls}</MapView>;
  const range = run?.maps.find((map) => map.name === "range");
  const raster = range ?? study.shownLayer?.map;
  // Under these tabs, one species' range could pass for their map.
  if (batch && analyses.kinds.length) return <MapView scene={{ bounds: raster?.bounds }} />;
  return (
    <MapView scene={{ raster, bounds: raster?.bounds }}>
      {range && (
        <Paper shadow="sm" px="sm" py={6}>
          <Text size="sm" fw={500}>
            {run?.name}
          </Text>
        </Paper>
      )}
    </MapView>
  );
}
