import { Button, TextInput } from "@mantine/core";
import { modals } from "@mantine/modals";
import { useRef } from "react";
import { fileBody, http, unwrap } from "../../api/client";
import { Form } from "../../components/Form";
import { UploadZone } from "../../components/UploadZone";
import { hasSeveralBands } from "../../lib/bands";

const stemOf = ({ name }: File) => name.replace(/\.[^.]+$/, "");

function askForName(files: File[]) {
  return new Promise<string | undefined>((answer) => {
    const settle = (name: string) => {
      answer(name);
      modals.close(id);
    };
    const id = modals.open({
      title: "Which scenario are these layers of?",
      onClose: () => answer(undefined),
      children: (
        <Form onSubmit={(field) => settle(field("name").trim())}>
          <TextInput
            name="name"
            label="Name of the scenario"
            description="A climate model, a pathway and a period in the name put it on the time line."
            placeholder="MIROC6 ssp245 2041-2060"
            required

            data-autofocus
          />
          <Button type="submit">Add the scenario</Button>
          {files.length > 1 && (
            <Button variant="default" onClick={() => settle("")}>
              Each file is a scenario of its own
            </Button>
          )}
        </Form>
      ),
    });
  });
}

/** A file of several bands is a scenario. The other files together are one, which needs a name. */
export function ScenarioUpload({ projectId }: { projectId: string }) {
  const names = useRef(new Map<File, string>());
  async function name(files: File[]) {
    const whole = await Promise.all(files.map(hasSeveralBands));
    const parts = files.filter((_, index) => !whole[index]);
    const shared = parts.length ? await askForName(parts) : "";
    names.current = new Map(parts.map((file) => [file, shared ?? ""]));
    return shared !== undefined;
  }
  function send(file: File) {
    const scenario = names.current.get(file) || stemOf(file);
    const params = { path: { project_id: projectId }, query: { scenario } };
    return unwrap(http.POST("/api/v1/projects/{project_id}/layers", { params, ...fileBody(file) }));
  }
  return (
    <UploadZone
      label="Add scenarios"
      hint="Drop a multi-band raster for each, or the single layers of one. Published futures can be fetched in the Data step."
      before={name}
      send={send}
    />
  );
}
