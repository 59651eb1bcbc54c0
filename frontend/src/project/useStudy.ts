import { useLocalStorage } from "@mantine/hooks";
import { useEffect, useState } from "react";
import { queries, ALL, api, retryDelay, type Schemas } from "../api/client";
import { useSearchParam } from "../lib/useSearchParam";

export type Settings = Record<string, unknown>;

/** The choices for the next run. They survive a reload. */
interface Draft {
  datasetId?: string;
  /** Departures from the default: a project's own layers are used, the library's are not. */
  layers: Record<string, boolean>;
  spec: Settings;
}

/** What a polygon is being drawn for. */
export type Drawing = "training" | "map" | "inside" | "outside";
export type RecordsFile = Schemas["DatasetRead"] & { info: Schemas["RecordsInfo"] | null };
type Sections = Required<Schemas["Spec"]>;
type Section = "question" | "cleaning" | "area" | "layers" | "time" | "sampling" | "predictors";

/** The settings that name rows or columns mean nothing for other records. */
const withoutChoicesOfRecords = (spec: Settings): Settings => ({
  ...spec,
  predictors: undefined,
  cleaning: undefined,
});

export const isActive = (run?: Pick<Schemas["RunBrief"], "status">) =>
  run?.status === "queued" || run?.status === "running";

/** A project with its records, layers and runs, and what is chosen among them. */
export function useStudy(project: Schemas["ProjectRead"]) {
  const path = { project_id: project.id };
  const listing = { params: { path, query: ALL } };
  const datasetList = api.useQuery("get", "/api/v1/projects/{project_id}/datasets", listing);
  const layerList = api.useQuery("get", "/api/v1/projects/{project_id}/layers", listing);
  const libraryList = api.useQuery("get", "/api/v1/library/layers", { params: { query: ALL } });
  const runList = api.useQuery("get", "/api/v1/projects/{project_id}/runs", listing, {
    refetchInterval: ({ state }) =>
      state.data?.items.some(isActive) ? 1500 : retryDelay(state.error),
  });
  const imports = api.useQuery("get", "/api/v1/projects/{project_id}/imports", listing, {
    enabled: project.can_edit,
    refetchInterval: ({ state }) =>
      state.data?.items.some(isActive) ? 500 : retryDelay(state.error),
  }).data?.items;
  const arrived = imports?.filter(({ status }) => status === "succeeded").length;
  useEffect(() => {
    if (arrived) void queries.invalidateQueries({ queryKey: ["get"] });
  }, [arrived]);
  const [files, runs] = [datasetList.data?.items, runList.data?.items];
  const datasets = files?.filter((file): file is RecordsFile => file.kind === "records");
  const [drawing, draw] = useState<Drawing | null>(null);
  const [ownLayers, library] = [layerList.data?.items, libraryList.data?.items];

  const [draft, setDraft] = useLocalStorage<Draft>({
    key: `draft ${project.id}`,
    defaultValue: { layers: {}, spec: {} },
    getInitialValueInEffect: false,
  });
  const [runId] = useSearchParam("run");
  const [layerId, showLayer] = useSearchParam("layer");
  const chosenRunId = runId ?? runs?.[0]?.id;
  const run = api.useQuery(
    "get",
    "/api/v1/runs/{run_id}",
    { params: { path: { run_id: chosenRunId ?? "" } } },
    {
      enabled: !!chosenRunId,
      refetchInterval: ({ state }) => (isActive(state.data) ? 400 : retryDelay(state.error)),
    },
  );

  const layers = [...(ownLayers ?? []), ...(library ?? [])];
  const usedLayers = layers.filter(
    (layer) => !layer.scenario && (draft.layers[layer.id] ?? layer.project_id !== null),
  );
  const change = (changes: Partial<Draft>) => setDraft((before) => ({ ...before, ...changes }));
  const parts = datasets?.flatMap(({ options }) => [...(options?.also ?? []), options?.join]);
  const dataset =
    datasets?.find(({ id }) => id === draft.datasetId) ??
    datasets?.find(({ id }) => !parts?.includes(id)) ??
    datasets?.[0];
  // Row numbers and filters belong to the file that they were chosen for.
  const spec = dataset?.id === draft.datasetId ? draft.spec : withoutChoicesOfRecords(draft.spec);
  const section = <Name extends Section>(name: Name) => (spec[name] ?? {}) as Sections[Name];
  const setSpec = (changed: Settings) => change({ datasetId: dataset?.id, spec: changed });
  return {
    project,
    loaded: !!(datasets && ownLayers && library && runs),
    error: datasetList.error ?? layerList.error ?? libraryList.error ?? runList.error,
    datasets: datasets ?? [],
    dataset,
    chooseDataset: (datasetId: string) =>
      change({ datasetId, spec: withoutChoicesOfRecords(spec) }),
    shapes: files?.filter(({ kind }) => kind === "zones") ?? [],
    imports: imports ?? [],
    presentLayers: layers.filter(({ scenario }) => !scenario),
    spec,
    setSpec,
    section,
    set: <Name extends Section>(name: Name, changes: Sections[Name]) =>
      setSpec({ ...spec, [name]: { ...section(name), ...changes } }),
    drawing,
    draw,
    ownLayers: ownLayers ?? [],
    library: library ?? [],
    usedLayers,
    shownLayer: layers.find(({ id }) => id === layerId) ?? usedLayers[0],
    layerWasChosen: !!layerId,
    showLayer,
    runs: runs ?? [],
    run: run.data,
    runError: run.error,
    draft,
    change,
    /** Makes a run's data and settings the starting point for the next one. */
    adopt({ dataset_id, layer_ids, spec }: Schemas["RunRead"]) {
      const used = Object.fromEntries(layers.map(({ id }) => [id, layer_ids.includes(id)]));
      // How the records are read stays with them, where the Data step can change it.
      change({ datasetId: dataset_id, layers: used, spec: { ...spec, records: undefined } });
    },
  };
}

export type Study = ReturnType<typeof useStudy>;
