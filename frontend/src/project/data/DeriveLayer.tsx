import { Button, Modal, NumberInput, Select, Stack, TextInput } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useState } from "react";
import { api, type Schemas } from "../../api/client";
import type { Study } from "../useStudy";

type Derivation = Schemas["Derivation"];

function DeriveForm({ study, onDone }: { study: Study; onDone: () => void }) {
  const operations =
    api.useQuery("get", "/api/v1/layer-operations", {}, { staleTime: "static" }).data ?? [];
  const [how, setHow] = useState<Derivation>({ operation: "formula" });
  const derive = api.useMutation("post", "/api/v1/projects/{project_id}/derived-layers", {
    onSuccess: onDone,
  });
  const set = (changes: Partial<Derivation>) => setHow({ ...how, ...changes });
  const text = (name: "formula" | "mask" | "name" | "crs") => ({
    value: how[name] ?? "",
    onChange: ({ target }: { target: { value: string } }) =>
      set({ [name]: target.value || undefined }),
  });
  const layers = study.presentLayers.map(({ name }) => name);
  const names = { data: [...new Set(layers)], searchable: true };
  const { operation } = how;
  const files = [...(operation === "distance" ? study.shapes : []), ...study.datasets];
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        derive.mutate({ params: { path: { project_id: study.project.id } }, body: how });
      }}
    >
      <Stack gap="sm">
        <Select
          label="Operation"
          description={operations.find(({ value }) => value === operation)?.help}
          allowDeselect={false}
          data={operations}
          value={operation}
          onChange={(chosen) => setHow({ operation: chosen as Derivation["operation"] })}
        />
        {operation === "formula" && (
          <TextInput
            required
            label="Formula"
            styles={{ input: { fontFamily: "monospace" } }}
            {...text("formula")}
          />
        )}
        {(operation === "distance" || operation === "rasterise") && (
          <Select
            required
            label="File"
            placeholder={files.length ? undefined : "Upload one first"}
            data={files.map(({ id, name }) => ({ value: id, label: name }))}
            value={how.source ?? null}
            onChange={(source) => set({ source })}
          />
        )}
        {operation !== "formula" && operation !== "rasterise" && (
          <Select
            required
            label={operation === "distance" ? "On the cells of" : "Layer"}
            {...names}
            value={how.layer ?? null}
            onChange={(layer) => set({ layer })}
          />
        )}
        {operation === "copy" && (
          <>
            <Select
              label="On the grid of"
              placeholder="Its own"
              {...names}
              value={how.grid ?? null}
              onChange={(grid) => set({ grid })}
            />
            <NumberInput
              label="Aggregate"
              description="Cells along the side of a new one."
              min={1}
              defaultValue={1}
              allowDecimal={false}
              onChange={(factor) => set({ aggregate: Number(factor) || 1 })}
            />
            <Select
              label="Crop to"
              placeholder="Nothing"
              data={study.shapes.map(({ id, name }) => ({ value: id, label: name }))}
              onChange={(source) => set({ area: source ? { kind: "file", source } : undefined })}
            />
            <TextInput label="Keep cells where" placeholder="open_water < 50" {...text("mask")} />
          </>
        )}
        {(operation === "distance" || operation === "rasterise") && (
          <TextInput
            label="CRS of the file"
            placeholder="Only if not degrees, such as EPSG:27700"
            {...text("crs")}
          />
        )}
        {operation === "rasterise" ? (
          <NumberInput
            label="Cell size"
            description="Only for points that are not on a grid, in their coordinates' units."
            min={0}
            onChange={(size) => set({ cell_size: Number(size) || undefined })}
          />
        ) : (
          <TextInput
            label="Name of the new layer"
            required={operation === "formula"}
            placeholder={operation === "formula" ? undefined : "Optional"}
            {...text("name")}
          />
        )}
        <Button type="submit" loading={derive.isPending}>
          Make it
        </Button>
      </Stack>
    </form>
  );
}

export function DeriveLayer({ study }: { study: Study }) {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <Button
        variant="default"
        size="xs"
        disabled={!study.presentLayers.length && !study.dataset}
        onClick={open}
      >
        Make a layer…
      </Button>
      <Modal
        opened={opened}
        onClose={close}
        title="Make a layer"
        closeButtonProps={{ "aria-label": "Close" }}
      >
        <DeriveForm study={study} onDone={close} />
      </Modal>
    </>
  );
}
