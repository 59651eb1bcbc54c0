import { Alert, Button, Group, Text } from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { DeleteButton, Section } from "../../components/blocks";
import { UploadZone } from "../../components/UploadZone";
import { counted } from "../../lib/format";
import type { Study } from "../useStudy";
import { DeriveLayer } from "./DeriveLayer";
import { Imports } from "./Imports";
import { LayerList } from "./LayerList";
import { LayerOffer, PublishedLayers } from "./PublishedLayers";
import { RecordsCard } from "./RecordsCard";
import { SimulateSpecies } from "./SimulateSpecies";
import { Sources } from "./Sources";
import { SpeciesSearch } from "./SpeciesSearch";
import { addToStudy } from "./uploading";

function Shapes({ study }: { study: Study }) {
  const remove = api.useMutation("delete", "/api/v1/datasets/{dataset_id}");
  const fromTable = !study.usedLayers.length && !!study.dataset?.info?.predictor_columns.length;
  return (
    <Section title="Shapes" hint="For the study's area, or to measure distances from.">
      {study.shapes.map(({ id, name, rows }) => (
        <Group key={id} className="row-choice" gap="xs" wrap="nowrap">
          <Text size="sm" fw={500} flex={1} truncate>
            {name}
          </Text>
          <Text size="xs" c="dimmed">
            {counted(rows, "shape")}
          </Text>
          {study.project.can_edit && (
            <>
              <Button
                size="compact-xs"
                variant="light"
                onClick={() =>
                  study.set("area", {
                    training: { kind: "file", source: id },
                    map: { kind: fromTable ? "auto" : "training" },
                  })
                }
              >
                Use as the area
              </Button>
              <DeleteButton
                name={name}
                onDelete={() => remove.mutate({ params: { path: { dataset_id: id } } })}
              />
            </>
          )}
        </Group>
      ))}
    </Section>
  );
}

export function FilesTab({ study }: { study: Study }) {
  const { project, dataset, draft } = study;
  const editable = project.can_edit;

  const onUse = (layers: Schemas["LayerRead"][], used: boolean) =>
    study.change({
      layers: { ...draft.layers, ...Object.fromEntries(layers.map(({ id }) => [id, used])) },
    });
  const listing = {
    shown: study.shownLayer,
    onShow: study.showLayer,
    choice: editable ? { used: study.usedLayers, onUse } : undefined,
  };
  const noRecords = "Upload a table, a download or a GIS file, or look a species up.";
  const noLayers = "Maps of climate, terrain or land cover, in any CRS.";
  const fetching = study.imports.some(({ status }) => status === "queued" || status === "running");
  return (
    <>
      {editable && (
        <UploadZone
          label="Add records and layers"
          hint="Drop tables, workbooks, downloads, GIS files and rasters here, or click to choose."
          send={(file) => addToStudy(study, file)}
        />
      )}
      <Imports study={study} />
      <Section title="Records" hint={!dataset && noRecords}>
        {dataset && <RecordsCard key={dataset.id} study={study} dataset={dataset} />}
        {editable && <Sources study={study} />}
        {editable && <SpeciesSearch study={study} />}
        {editable && study.presentLayers.length > 0 && <SimulateSpecies study={study} />}
      </Section>
      <Section
        title="Layers"
        hint={study.ownLayers.length ? "Click one to see it on the map." : noLayers}
      >
        {dataset?.info && !dataset.info.x_column && study.usedLayers.length > 0 && (
          <Alert color="yellow" p="xs">
            These records have no coordinates, so the layers are not used and there will be no map.
          </Alert>
        )}
        {editable && dataset?.info?.crs && !study.usedLayers.length && !fetching && (
          <LayerOffer study={study} />
        )}
        <LayerList layers={study.ownLayers} editable={editable} {...listing} />
        {editable && (
          <Group gap="xs" grow>
            <PublishedLayers study={study} />
            <DeriveLayer study={study} />
          </Group>
        )}
      </Section>
      {study.library.length > 0 && (
        <Section title="From the library" hint="Tick those that the model should use.">
          <LayerList layers={study.library} editable={false} {...listing} />
        </Section>
      )}
      {study.shapes.length > 0 && <Shapes study={study} />}
    </>
  );
}
