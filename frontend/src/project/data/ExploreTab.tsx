import { SegmentedControl, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { http, unwrap } from "../../api/client";
import { Waiting } from "../../components/blocks";
import { useSearchParam } from "../../lib/useSearchParam";
import { ChartView } from "../../components/ChartView";
import { fingerprint, requestOf } from "../usePreview";
import type { Study } from "../useStudy";

const VIEWS = [
  { value: "histogram", label: "Histograms" },
  { value: "pearson", label: "Pearson" },
  { value: "spearman", label: "Spearman" },
  { value: "vif", label: "VIF" },
];

export function ExploreTab({ study }: { study: Study }) {
  const params = { path: { project_id: study.project.id } };
  const [chosen, choose] = useSearchParam("explore");
  const something = !!study.dataset || study.usedLayers.length > 0;
  const { data, error } = useQuery({
    queryKey: ["exploration", params, fingerprint(study)],
    queryFn: () =>
      unwrap(
        http.POST("/api/v1/projects/{project_id}/explorations", { params, body: requestOf(study) }),
      ),
    enabled: something,
    staleTime: "static",
  });
  if (!something) return <Text size="sm">Add layers under Files first.</Text>;
  if (!data) return <Waiting error={error} />;
  const view = chosen ?? "histogram";
  const charts = data.charts.filter(({ id }) => id.split(" ")[0] === view);
  return (
    <>
      <SegmentedControl
        aria-label="What to show"
        size="xs"
        data={VIEWS}
        value={view}
        onChange={choose}
      />
      {!charts.length && <Text size="sm">This needs from 2 to 60 continuous predictors.</Text>}
      {charts.map((chart) => (
        <ChartView key={chart.id} chart={chart} />
      ))}
    </>
  );
}
