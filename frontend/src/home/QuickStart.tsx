import { Stack } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useRef } from "react";
import { useNavigate } from "react-router";
import { api, http, unwrap, type Schemas } from "../api/client";
import { explain } from "../api/problems";
import { UploadZone } from "../components/UploadZone";
import { draftKey, EMPTY_DRAFT, type Draft } from "../project/data/draft";
import { NameForm } from "../project/data/SpeciesSearch";
import { uploadFile } from "../project/data/uploading";

const LONGEST_NAME = 200;

const withoutEnding = (name: string) => name.replace(/(?<=.)\.[^.]*(\.(gz|zip))?$/, "");

/** Starts a project from a species' name, or from whatever files are dropped. */
export function QuickStart() {
  const navigate = useNavigate();
  function open(id: string, draft: Partial<Draft>) {
    localStorage.setItem(draftKey(id), JSON.stringify({ ...EMPTY_DRAFT, ...draft }));
    void navigate(`/projects/${id}/question`);
  }
  const create = api.useMutation("post", "/api/v1/projects");
  const find = (species: Schemas["Taxon"]) =>
    create.mutate(
      { body: { name: species.name } },
      { onSuccess: ({ id }) => open(id, { species }) },
    );

  const drop = useRef({
    id: "",
    left: 0,
    records: undefined as Schemas["DatasetRead"] | undefined,
  });
  async function begin(files: File[]) {
    const name = withoutEnding(files[0]?.name ?? "").slice(0, LONGEST_NAME);
    const { id } = await unwrap(http.POST("/api/v1/projects", { body: { name } }));
    drop.current = { id, left: files.length, records: undefined };
    return true;
  }
  async function send(file: File) {
    const { id } = drop.current;
    try {
      const { dataset } = await uploadFile(id, file);
      if (dataset?.info?.kind === "records" && dataset.info.x_column && !drop.current.records) {
        drop.current.records = dataset;
        // The first file may as well have been a layer.
        const [only, ...others] = Object.keys(dataset.info.species);
        const name = only && !others.length ? only : withoutEnding(dataset.name);
        await http.PATCH("/api/v1/projects/{project_id}", {
          params: { path: { project_id: id } },
          body: { name: name.slice(0, LONGEST_NAME) },
        });
      }
    } catch (error) {
      // The page is about to change, and the reason must outlast it.
      notifications.show({
        color: "red",
        title: file.name,
        message: explain(error),
        autoClose: false,
      });
    }
    if (--drop.current.left === 0) open(id, { datasetId: drop.current.records?.id });
  }
  return (
    <Stack gap="sm">
      <NameForm label="Name a species" primary busy={create.isPending} onFind={find} />
      <UploadZone
        label="Or drop your own files"
        hint="Records alone are enough. Add zones, such as reserves, or layers if you have them."
        before={begin}
        send={send}
      />
    </Stack>
  );
}
