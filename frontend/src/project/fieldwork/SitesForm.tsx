import {
  Button,
  Checkbox,
  Group,
  NumberInput,
  Radio,
  Select,
  Stack,
  TextInput,
} from "@mantine/core";
import { useState } from "react";
import { fileBody, http, unwrap, type Schemas } from "../../api/client";
import { Trouble } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { UploadZone } from "../../components/UploadZone";
import { useQueue } from "../analyses/useStart";
import type { Study } from "../useStudy";

type Asked = Schemas["SurveySites"];

interface Props {
  study: Study;
  runId: string;
  onStarted: (id: string) => void;
}

export function SitesForm({ study, runId, onStarted }: Props) {
  const [asked, setAsked] = useState<Asked>({ goal: "find", count: 20 });
  const set = (changes: Asked) => setAsked((before) => ({ ...before, ...changes }));
  const start = useQueue(
    (body: Asked) =>
      unwrap(
        http.POST("/api/v1/runs/{run_id}/survey-sites", {
          params: { path: { run_id: runId } },
          body: { ...body, access_km: body.access ? body.access_km : null },
        }),
      ),
    onStarted,
  );
  const km = (name: "spacing_km" | "away_km" | "access_km", label: string, empty: string) => (
    <NumberInput
      size="xs"
      label={label}
      placeholder={empty}
      min={0}
      max={5000}
      onChange={(value) => set({ [name]: value === "" ? null : Number(value) })}
    />
  );

  async function addShapes(file: File) {
    const path = { project_id: study.project.id };
    const { id } = await unwrap(
      http.POST("/api/v1/projects/{project_id}/datasets", { params: { path }, ...fileBody(file) }),
    );
    set({ access: id });
  }
  const files = [...study.shapes, ...study.datasets.filter(({ id }) => id === asked.access)];
  const limits = (
    <Stack gap="xs">
      <UploadZone
        label="Add land or roads"
        hint="Polygons or lines: GeoPackage, GeoJSON, KML or a shapefile."
        send={addShapes}
      />
      {files.length > 0 && (
        <Select
          size="xs"
          label="Only in or near"
          placeholder="Anywhere on the map"
          clearable
          data={files.map(({ id, name }) => ({ value: id, label: name }))}
          value={asked.access ?? null}
          onChange={(access) => set({ access })}
        />
      )}
      <div hidden={!asked.access}>{km("access_km", "Within (km)", "Needed for lines")}</div>
      <TextInput
        size="xs"
        label="Only where"
        description="A layer that is 0 where a crew cannot go, or a test of layers."
        placeholder="Such as elevation < 1500"
        onChange={({ target }) => set({ access_rule: target.value.trim() || null })}
      />
      {km("away_km", "Away from places already surveyed (km)", "Automatic")}
      <Checkbox
        size="xs"
        label="Leave out places where the model extrapolates"
        onChange={({ target }) => set({ avoid_extrapolation: target.checked })}
      />
    </Stack>
  );
  return (
    <Stack gap="xs">
      <Radio.Group
        aria-label="Goal"
        value={asked.goal}
        onChange={(goal) => set({ goal: goal as Asked["goal"] })}
      >
        <Stack gap={6}>
          <Radio value="find" label="Find the species" description="The most suitable places." />
          <Radio
            value="improve"
            label="Improve the model"
            description="The places where a visit teaches it most, whatever is found."
          />
        </Stack>
      </Radio.Group>
      <Group grow gap="xs">
        <NumberInput
          size="xs"
          label="Sites"
          min={1}
          max={1000}
          allowDecimal={false}
          defaultValue={asked.count}
          placeholder="20"
          onChange={(value) => set({ count: Number(value) || undefined })}
        />
        {km("spacing_km", "At least this far apart (km)", "Automatic")}
      </Group>
      <Folds sections={{ "Where a crew can go": limits }} />
      <Trouble error={start.error} />
      <Button loading={start.isPending} onClick={() => start.mutate(asked)}>
        Propose sites
      </Button>
    </Stack>
  );
}
