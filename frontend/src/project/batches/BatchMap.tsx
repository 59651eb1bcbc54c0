import { Paper, Text } from "@mantine/core";
import { api } from "../../api/client";
import { useSearchParam } from "../../lib/useSearchParam";
import { MapView } from "../../map/MapView";
import { useAnalysisScene } from "../analyses/useAnalysisScene";
import { useRecordPoints } from "../useRecordPoints";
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
  const points = useRecordPoints(study, !batch).data;

  if (analysed) return <MapView scene={analysed.scene}>{analysed.controls}</MapView>;
  const own = run?.maps.find((map) => map.name === "range");
  const raster = own ?? study.shownLayer?.map;
  return (
    <MapView scene={{ raster, points: batch ? undefined : points, bounds: raster?.bounds }}>
      {own && (
        <Paper shadow="sm" px="sm" py={6}>
          <Text size="sm" fw={500}>
            {run?.name}
          </Text>
        </Paper>
      )}
    </MapView>
  );
}
