import { Alert } from "@mantine/core";
import { fileBody, http, unwrap } from "../../api/client";
import { Panel, Section } from "../../components/blocks";
import { UploadZone } from "../../components/UploadZone";
import { RunBar } from "../RunBar";
import type { Study } from "../useStudy";
import { LayerList } from "./LayerList";
import { RecordsCard } from "./RecordsCard";

export function DataStep({ study }: { study: Study }) {
  const { project, dataset, draft } = study;

  async function send(file: File) {
    const request = { params: { path: { project_id: project.id } }, ...fileBody(file) };
    if (/\.(geo|g)?tiff?$/i.test(file.name)) {
      return unwrap(http.POST("/api/v1/projects/{project_id}/layers", request));
    }
    const added = await unwrap(http.POST("/api/v1/projects/{project_id}/datasets", request));
    study.change({ datasetId: added.id, spec: { ...draft.spec, predictors: undefined } });
  }

  const onUse = (id: string, used: boolean) =>
    study.change({ layers: { ...draft.layers, [id]: used } });
  const listing = {
    shown: study.shownLayer,
    onShow: study.showLayer,
    choice: project.can_edit ? { used: study.usedLayers, onUse } : undefined,
  };
  const noRecords = "A CSV file with longitude and latitude. For surveys, add a column of 1 and 0.";
  const noLayers = "GeoTIFF files of climate, terrain or land cover, in any CRS.";
  return (
    <Panel title="Data" footer={<RunBar study={study} />}>
      {project.can_edit && (
        <UploadZone
          label="Add records and layers"
          hint="Drop CSV and GeoTIFF files here, or click to choose."
          send={send}
        />
      )}
      <Section title="Records" hint={!dataset && noRecords}>
        {dataset && <RecordsCard key={dataset.id} study={study} dataset={dataset} />}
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
        <LayerList layers={study.ownLayers} editable={project.can_edit} {...listing} />
      </Section>
      {study.library.length > 0 && (
        <Section title="From the library" hint="Tick those that the model should use.">
          <LayerList layers={study.library} editable={false} {...listing} />
        </Section>
      )}
    </Panel>
  );
}
