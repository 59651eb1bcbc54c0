import { Alert, List, NavLink, Paper, SimpleGrid, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { fileBody, http, unwrap, type Schemas } from "../../api/client";
import { withoutFlags } from "../../api/problems";
import { Section } from "../../components/blocks";
import { UploadZone } from "../../components/UploadZone";
import { save } from "../../lib/files";
import { count, rounded } from "../../lib/format";
import type { Study } from "../useStudy";
import { RunPanel } from "./RunPanel";
import { Sharing } from "./Sharing";
import { ThresholdSlider } from "./ThresholdSlider";

function Figure({ value, label }: { value: string; label: string }) {
  return (
    <Paper bg="forest.0" p="sm">
      <Text fz={24} fw={700} c="forest.9" lh={1.2}>
        {value}
      </Text>
      <Text size="xs" c="dimmed">
        {label}
      </Text>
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

export function PredictStep({ study }: { study: Study }) {
  const { project } = study;
  return (
    <RunPanel title="Predict & decide" study={study}>
      {(run, { headline, range_km2, map, performance, warnings }) => (
        <>
          <Text>{headline}</Text>
          <SimpleGrid cols={2} spacing="xs">
            {range_km2 !== null && map?.mapped_km2 && (
              <Figure
                value={`${rounded(range_km2)} km²`}
                label={`suitable, of ${rounded(map.mapped_km2)} km²`}
              />
            )}
            <Figure
              value={`AUC ${performance.auc.toFixed(2)}`}
              label={`on ${count(performance.test_presences)} held-out presences`}
            />
          </SimpleGrid>
          {(project.can_see_locations || !run.maps.length) && (
            <ThresholdSlider key={run.id} run={run} />
          )}
          {warnings.length > 0 && (
            <Alert
              color="yellow"
              title={
                <Text span c="dark" fw={600} size="sm">
                  Keep in mind
                </Text>
              }
              p="sm"
            >
              <List size="sm" spacing={4}>
                {warnings.map((warning) => (
                  <List.Item key={warning}>{withoutFlags(warning)}</List.Item>
                ))}
              </List>
            </Alert>
          )}
          <Section
            title="Downloads"
            hint={
              !project.can_see_locations &&
              "Files that could show where the records are stay with the editors."
            }
          >
            <div>
              {run.files.map(({ name, description, url }) => (
                <NavLink
                  key={name}
                  href={url}
                  download
                  label={name}
                  description={description}
                  py={2}
                  leftSection={<IconDownload size={16} />}
                />
              ))}
            </div>
          </Section>
          {project.can_see_locations && (
            <UploadZone
              label="Predict for a table"
              hint="A table with a column per predictor comes back with predictions."
              send={(file) => predictTable(run, file)}
            />
          )}
          {project.can_manage && run.maps.length > 0 && (
            <Sharing key={`sharing ${run.id}`} run={run} sensitive={project.sensitive} />
          )}
        </>
      )}
    </RunPanel>
  );
}
