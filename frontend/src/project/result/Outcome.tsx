import { Stack, Text } from "@mantine/core";
import { fileBody, http, unwrap, type Schemas } from "../../api/client";
import { Folds } from "../../components/Folds";
import { Notes, Sentences } from "../../components/Notes";
import { UploadZone } from "../../components/UploadZone";
import { Explained } from "../../glossary/Explained";
import { save } from "../../lib/files";
import { ReviewedFitness } from "../fitness/Reviews";
import { ReportButton } from "../report/ReportButton";
import type { Study } from "../useStudy";
import { TopZones } from "../zones/TopZones";
import { Downloads } from "./Downloads";
import { KeyFigures } from "./KeyFigures";
import { Sharing } from "./Sharing";
import { Views } from "./Views";

const MAIN_FILES = ["expected.tif", "classes.tif", "suitability.tif", "range.tif", "model.zip"];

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
  study: Study;
  run: Schemas["RunRead"];
  summary: Schemas["Summary"];
}

/** A run's answer, and what can be done with it. */
export function Outcome({ study, run, summary }: Props) {
  const { project } = study;
  const { headline, integration, model, warnings } = summary;
  return (
    <>
      <Stack gap="xs">
        <KeyFigures summary={summary} />
        <Text size="sm">
          <Explained>{headline}</Explained>
        </Text>
        {integration && (
          <Text size="xs" c="dimmed">
            <Explained>{`${integration.scale} ${integration.judged_by}`}</Explained>
          </Text>
        )}
        <ReportButton study={study} runId={run.id} />
      </Stack>
      <ReviewedFitness run={run} editable={project.can_edit} />
      {summary.map?.crs && <TopZones study={study} />}
      <Notes notes={warnings} />
      <Views run={run} detailed={project.can_see_locations} />
      <Folds sections={{ [`Model: ${model.label}`]: <Sentences items={model.reasons} /> }} />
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
