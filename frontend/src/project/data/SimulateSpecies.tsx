import {
  Button,
  Group,
  Modal,
  MultiSelect,
  NumberInput,
  Select,
  Stack,
  TagsInput,
  Text,
} from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useEffect, useRef, useState } from "react";
import { api, type Schemas } from "../../api/client";
import type { Settings, Study } from "../useStudy";
import { SpecFields } from "../model/SpecFields";
import { flatten, type Field } from "../model/specSchema";

type Response = Schemas["Response"];
interface CurveProps {
  curve: Response;
  shapes: Field["x-options"];
  onChange: (curve: Response) => void;
}

const SETTINGS = [
  "name",
  "prevalence",
  "design",
  "records",
  "detection",
  "clusters",
  "cluster_km",
  "seed",
];
const select = (schema: unknown) => flatten(schema as Field);

function Curve({ curve, shapes = [], onChange }: CurveProps) {
  if (curve.shape === "classes") {
    return (
      <TagsInput
        size="xs"
        label={`${curve.layer}: the codes of the classes it lives in`}
        onChange={(codes) => onChange({ ...curve, classes: codes.map(Number) })}
      />
    );
  }
  const number = (name: "centre" | "width") => ({
    size: "xs",
    hideControls: true,
    onChange: (value: number | string) =>
      onChange({ ...curve, [name]: value === "" ? undefined : Number(value) }),
  });
  return (
    <Group grow gap="xs" align="end">
      <Select
        size="xs"
        label={curve.layer}
        allowDeselect={false}
        data={shapes.filter(({ value }) => value !== "classes")}
        value={curve.shape}
        onChange={(shape) => onChange({ ...curve, shape: shape as Response["shape"] })}
      />
      <NumberInput label="Centre" placeholder="The median" {...number("centre")} />
      <NumberInput label="Width" placeholder="Half an SD" min={0} {...number("width")} />
    </Group>
  );
}

function SimulationForm({ study, onDone }: { study: Study; onDone: (id: string) => void }) {
  const schema = api.useQuery(
    "get",
    "/api/v1/simulation-schema",
    {},
    { staleTime: "static", select },
  ).data;
  const [settings, setSettings] = useState<Settings>({});
  const [responses, setResponses] = useState<Response[]>([]);
  const simulate = api.useMutation("post", "/api/v1/projects/{project_id}/simulations", {
    onSuccess: ({ id }) => onDone(id),
  });
  if (!schema) return null;
  const names = [...new Set(study.presentLayers.map(({ name }) => name))];
  const curveFor = (layer: string): Response => {
    const classed = study.presentLayers.find(({ name }) => name === layer)?.kind === "categorical";
    return (
      responses.find((one) => one.layer === layer) ?? { layer, shape: classed ? "classes" : "peak" }
    );
  };
  const params = { path: { project_id: study.project.id } };
  return (
    <Stack gap="sm">
      <Text size="sm">
        Make up a species whose true map is known. A run on its records shows how well your settings
        find it.
      </Text>
      <MultiSelect
        label="It responds to"
        searchable
        data={names}
        onChange={(layers) => setResponses(layers.map(curveFor))}
      />
      {responses.map((curve, index) => (
        <Curve
          key={curve.layer}
          curve={curve}
          shapes={schema.properties?.responses?.items?.properties?.shape?.["x-options"]}
          onChange={(changed) => setResponses(responses.with(index, changed))}
        />
      ))}
      <SpecFields field={schema} only={SETTINGS} value={settings} onChange={setSettings} />
      <Select
        label="Bias layer"
        placeholder="Even effort"
        data={names}
        onChange={(bias_layer) => setSettings({ ...settings, bias_layer })}
      />
      <Button
        disabled={!responses.length}
        loading={simulate.isPending}
        onClick={() => simulate.mutate({ params, body: { ...settings, responses } })}
      >
        Simulate
      </Button>
    </Stack>
  );
}

export function SimulateSpecies({ study }: { study: Study }) {
  const [opened, { open, close }] = useDisclosure();
  const [awaited, setAwaited] = useState<string>();
  const made = study.imports.find(({ id }) => id === awaited)?.dataset_id;
  const arrived = study.datasets.find(({ id }) => id === made)?.id;
  const shown = useRef<string>(undefined);
  useEffect(() => {
    if (!arrived || arrived === shown.current) return;
    shown.current = arrived;
    study.chooseDataset(arrived);
  });
  return (
    <>
      <Button variant="default" size="xs" onClick={open}>
        Simulate a species…
      </Button>
      <Modal
        opened={opened}
        onClose={close}
        title="Simulate a species"
        closeButtonProps={{ "aria-label": "Close" }}
      >
        <SimulationForm study={study} onDone={(id) => (setAwaited(id), close())} />
      </Modal>
    </>
  );
}
