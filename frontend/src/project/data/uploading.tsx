import { Button, Stack } from "@mantine/core";
import { modals } from "@mantine/modals";
import { notifications } from "@mantine/notifications";
import { fileBody, http, unwrap, type Schemas } from "../../api/client";
import { isProblem } from "../../api/problems";
import type { Study } from "../useStudy";

function askForSheet(file: File, choices: string[]) {
  return new Promise<string | undefined>((answer) => {
    const id = modals.open({
      title: `Which table of “${file.name}” holds the data?`,
      onClose: () => answer(undefined),
      children: (
        <Stack gap="xs">
          {choices.map((choice) => (
            <Button
              key={choice}
              variant="default"
              onClick={() => {
                answer(choice);
                modals.close(id);
              }}
            >
              {choice}
            </Button>
          ))}
        </Stack>
      ),
    });
  });
}

/** Adds records, layers or shapes, and asks which table is meant if there are several. */
export async function uploadFile(
  projectId: string,
  file: File,
  sheet?: string,
): Promise<Schemas["Added"]> {
  const params = { path: { project_id: projectId }, query: { sheet } };
  try {
    return await unwrap(
      http.POST("/api/v1/projects/{project_id}/files", { params, ...fileBody(file) }),
    );
  } catch (error) {
    const chosen = isProblem(error) && error.choices && (await askForSheet(file, error.choices));
    if (!chosen) throw error;
    return uploadFile(projectId, file, chosen);
  }
}

export async function addToStudy({ project, dataset, offerDataset }: Study, file: File) {
  const added = (await uploadFile(project.id, file)).dataset;
  if (added?.info?.kind !== "records") return;
  if (dataset) {
    // It may be background, a target group or a table to join, so the study stays as it is.
    offerDataset(dataset.id);
    notifications.show({
      message: `Added “${file.name}”. The records are still “${dataset.name}”. To use both, choose it under “Use together with”.`,
    });
  } else if (added.info.x_column) offerDataset(added.id);
}
