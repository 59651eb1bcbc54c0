import { Button, FileButton, Group, Text } from "@mantine/core";
import { IconFileImport } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { http, unwrap } from "../../api/client";
import { Trouble } from "../../components/blocks";
import { predictorsAmong, type Spec } from "../data/draft";
import { choicesOfRun } from "../data/sourceChoices";
import type { Study } from "../useStudy";
import { useRecordsAs } from "./useRecordsAs";

/** Takes every setting from a file, as `rangecast run --spec` does. */
export function SpecFile({ study, onLoad }: { study: Study; onLoad: () => void }) {
  const { project, dataset, presentLayers } = study;
  const readAs = useRecordsAs();
  const forget = useRef<() => void>(null);
  const load = useMutation({
    meta: { showsItsErrors: true },
    async mutationFn(file: File) {
      let body: Spec;
      try {
        body = JSON.parse(await file.text()) as Spec;
      } catch {
        throw `“${file.name}” is not JSON. Choose a spec, such as a run's spec.json.`;
      }
      const params = { path: { project_id: project.id } };
      const asked = http.POST("/api/v1/projects/{project_id}/specs", { params, body });
      const spec = (await unwrap(asked)) as Spec;
      if (!dataset) throw "Add the records first.";
      await readAs(dataset, spec.records);
      const use = spec.predictors?.use;
      const records = { also: spec.records?.also ?? dataset.options?.also };
      study.change({
        datasetId: dataset.id,
        spec: { ...spec, records: undefined },
        adopted: undefined,
        sources: choicesOfRun({ dataset_id: dataset.id, spec: { ...spec, records } }),
        ...(use && { layers: predictorsAmong(presentLayers, idsToUse(study), use) }),
      });
      onLoad();
    },
    onSettled: () => forget.current?.(),
  });
  return (
    <>
      <Group gap="xs">
        <FileButton
          accept=".json,application/json"
          resetRef={forget}
          inputProps={{ "aria-label": "Spec file" }}
          onChange={(file) => file && load.mutate(file)}
        >
          {(props) => (
            <Button
              {...props}
              variant="default"
              size="xs"
              leftSection={<IconFileImport size={16} />}
              disabled={!dataset}
              loading={load.isPending}
            >
              Load a spec…
            </Button>
          )}
        </FileButton>
        {load.isSuccess && (
          <Text size="xs" c="dimmed" role="status">
            Loaded {load.variables.name}
          </Text>
        )}
      </Group>
      <Trouble error={load.error} />
    </>
  );
}

/** A project's own layer hides the library's of the same name. */
function idsToUse({ presentLayers }: Study) {
  return [...new Map(presentLayers.toReversed().map(({ name, id }) => [name, id])).values()];
}
