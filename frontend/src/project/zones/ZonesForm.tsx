import { Button, Checkbox, Group, NumberInput, Select, Stack } from "@mantine/core";
import { useState } from "react";
import { fileBody, http, unwrap } from "../../api/client";
import { Section } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { UploadZone } from "../../components/UploadZone";
import { useGradeCuts } from "../result/useClasses";
import { useCut } from "../result/useCut";
import type { Study } from "../useStudy";
import { DrawnZones } from "./DrawnZones";
import type { ZonesRequest } from "./useCount";

export const REFITS = 50;

interface Props {
  study: Study;
  /** The count that is on show, whose settings the form starts from. */
  before?: ZonesRequest;
  busy: boolean;
  start: (request: ZonesRequest) => void;
}

/** Which zones to count in, and how. New zones are counted as soon as they arrive. */
export function ZonesForm({ study, before, busy, start }: Props) {
  const { project, run, shapes } = study;
  const [tried] = useCut(run);
  const [grades] = useGradeCuts(run);
  const [chosenId, chooseId] = useState(before?.dataset_id);
  const [column, setColumn] = useState(before?.column ?? null);
  const [threshold, setThreshold] = useState<number | string>(tried ?? before?.threshold ?? "");
  const [intervals, setIntervals] = useState(false);
  const files = shapes.flatMap(({ id, name, info }) =>
    info?.kind === "zones" && info.polygons ? [{ id, name, columns: info.columns }] : [],
  );
  const file = files.find(({ id }) => id === chosenId) ?? files[0];
  const own = threshold === "" ? null : Number(threshold);
  const settings = {
    threshold: own,
    cuts: grades && ([...grades] as [number, number]),
    refits: intervals ? REFITS : 0,
  };

  async function add(zones: File) {
    const request = { params: { path: { project_id: project.id } }, ...fileBody(zones) };
    const { id } = await unwrap(http.POST("/api/v1/projects/{project_id}/datasets", request));
    start({ ...settings, dataset_id: id });
  }
  const more = (
    <Stack gap="xs">
      {file && (
        <Select
          size="xs"
          label="Column that names the zones"
          description="Shapes with the same name count as one zone."
          placeholder="The likeliest"
          clearable
          data={file.columns}
          value={column}
          onChange={setColumn}
        />
      )}
      <NumberInput
        size="xs"
        label="Threshold"
        description="Where suitable begins."
        placeholder={`The model's: ${run?.summary?.threshold.toPrecision(3)}`}
        min={0}
        max={1}
        step={0.05}
        value={threshold}
        onChange={setThreshold}
      />
      <Checkbox
        size="xs"
        label="With 95% intervals"
        description={`Fits the model ${REFITS} times more, which can take minutes.`}
        checked={intervals}
        onChange={({ target }) => setIntervals(target.checked)}
      />
    </Stack>
  );
  return (
    <Section
      title="How much is in each zone?"
      hint="Give management units or protected areas, to see the suitable km² in each, the share of the range that is protected, and the largest gaps."
    >
      {file && (
        <Group gap="xs" align="end" wrap="nowrap">
          <Select
            label="File of zones"
            flex={1}
            data={files.map(({ id, name }) => ({ value: id, label: name }))}
            value={file.id}
            allowDeselect={false}
            onChange={(id) => {
              chooseId(id ?? undefined);
              setColumn(null);
            }}
          />
          <Button
            loading={busy}
            onClick={() => start({ ...settings, dataset_id: file.id, column })}
          >
            Count
          </Button>
        </Group>
      )}
      <UploadZone
        label="Upload zones"
        hint="Polygons in a GeoPackage, GeoJSON file or shapefile."
        send={add}
      />
      <DrawnZones projectId={project.id} taken={shapes.map(({ name }) => name)} save={add} />
      <Button variant="default" size="xs" disabled={busy} onClick={() => start(settings)}>
        Count by country or province
      </Button>
      <Folds sections={{ [own === null ? "Settings" : `Settings: threshold ${own}`]: more }} />
    </Section>
  );
}
