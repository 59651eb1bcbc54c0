import { Paper, SimpleGrid, Text } from "@mantine/core";
import { fileBody, http, unwrap, type Schemas } from "../../api/client";
import { Folds } from "../../components/Folds";
import { Notes, Sentences } from "../../components/Notes";
import { UploadZone } from "../../components/UploadZone";
import { save } from "../../lib/files";
import { count, extrapolated, rounded } from "../../lib/format";
import { Downloads } from "./Downloads";
import { Sharing } from "./Sharing";
import { ThresholdSlider } from "./ThresholdSlider";

const MAIN_FILES = ["suitability.tif", "range.tif", "model.zip"];

function KeyFigure({ value, lines }: { value: string; lines: string[] }) {
  return (
    <Paper bg="forest.0" p="sm">
      <Text fz={22} fw={700} c="forest.9" lh={1.2}>
        {value}
      </Text>
      {lines.map((line) => (
        <Text key={line} size="xs" c="dimmed">
          {line}
        </Text>
      ))}
    </Paper>
  );
}

async function predictTable(run: Schemas["RunRead"], file: File) {
  const request = {
    params: { path: { run_id: run.id } },
    parseAs: "blob",
    ...fileBody(file),
  } as const;
  const table = await unwrap(http.POST("/api/v1/runs/{run_id}/table-predictions", request));
  save(table, "predictions.csv");
}

interface Props {
  project: Schemas["ProjectRead"];
  run: Schemas["RunRead"];
  summary: Schemas["Summary"];
}

/** A run's answer, and what can be done with it. */
export function Outcome({ project, run, summary }: Props) {
  const { headline, range_km2, extrapolated_share, map, model, performance, warnings } = summary;
  return (
    <>
      <Text>{headline}</Text>
      <div>
        <SimpleGrid cols={2} spacing="xs" mb={6}>
          {range_km2 !== null && map?.mapped_km2 && (
            <KeyFigure
              value={`${rounded(range_km2)} km²`}
              lines={[
                `suitable, of ${rounded(map.mapped_km2)} km²`,
                extrapolated(extrapolated_share),
              ]}
            />
          )}
          <KeyFigure
            value={`AUC ${performance.auc.toFixed(2)}`}
            lines={[`on ${count(performance.test_presences)} held-out presences`]}
          />
        </SimpleGrid>
        <Folds sections={{ [`Model: ${model.label}`]: <Sentences items={model.reasons} /> }} />
      </div>
      {(project.can_see_locations || !run.maps.length) && <ThresholdSlider run={run} />}
      <Notes notes={warnings} />
      <Downloads
        files={run.files}
        main={MAIN_FILES}
        hint={
          !project.can_see_locations &&
          "Files that could show where the records are stay with the editors."
        }
      />
      {project.can_see_locations && (
        <UploadZone
          label="Predict for a table"
          hint="A table with a column per predictor comes back with predictions."
          send={(file) => predictTable(run, file)}
        />
      )}
      {project.can_manage && run.maps.length > 0 && (
        <Sharing run={run} sensitive={project.sensitive} />
      )}
    </>
  );
}
