import { useLocalStorage } from "@mantine/hooks";
import { useEffect, useState } from "react";
import { queries, ALL, api, retryDelay, type Schemas } from "../api/client";
import { useSearchParam } from "../lib/useSearchParam";
import {
  draftKey,
  EMPTY_DRAFT,
  forDataset,
  predictorsAmong,
  withoutDeletedFiles,
  type Draft,
  type Settings,
  type Spec,
} from "./data/draft";
import { choicesOfRun, fileIds } from "./data/sourceChoices";
import { NEWEST } from "./useRuns";

export type { Settings };

/** What a polygon is being drawn for. */
export type Drawing = "training" | "map" | "inside" | "outside";
export type RecordsFile = Schemas["DatasetRead"] & { info: Schemas["RecordsInfo"] | null };
type Sections = Required<Spec>;
type Section =
  "question" | "cleaning" | "area" | "layers" | "time" | "sampling" | "predictors" | "integration";

export const isActive = (run?: Pick<Schemas["RunBrief"], "status">) =>
  run?.status === "queued" || run?.status === "running";

/** A project with its records, layers and runs, and what is chosen among them. */
export function useStudy(project: Schemas["ProjectRead"]) {
  const path = { project_id: project.id };
  const listing = { params: { path, query: ALL } };
  const datasetList = api.useQuery("get", "/api/v1/projects/{project_id}/datasets", listing);
  const layerList = api.useQuery("get", "/api/v1/projects/{project_id}/layers", listing);
  const libraryList = api.useQuery("get", "/api/v1/library/layers", { params: { query: ALL } });
  const runList = api.useQuery(
    "get",
    "/api/v1/projects/{project_id}/runs",
    { params: { path, query: NEWEST } },
    {
      refetchInterval: ({ state }) =>
        state.data?.items.some(isActive) ? 1500 : retryDelay(state.error),
    },
  );
  const importList = api.useQuery("get", "/api/v1/projects/{project_id}/imports", listing, {
    enabled: project.can_edit,
    refetchInterval: ({ state }) =>
      state.data?.items.some(isActive) ? 500 : retryDelay(state.error),
  });
  const imports = importList.data?.items;
  const arrived = imports
    ?.flatMap((one) => [one.dataset_id, one.layer_ids?.[0], one.run_id])
    .filter(Boolean)
    .join();
  useEffect(() => {
    if (arrived) void queries.invalidateQueries({ queryKey: ["get"] });
  }, [arrived]);
  const [files, runs] = [datasetList.data?.items, runList.data?.items];
  const datasets = files?.filter((file): file is RecordsFile => file.kind === "records");
  const [drawing, draw] = useState<Drawing | null>(null);
  const [ownLayers, library] = [layerList.data?.items, libraryList.data?.items];

  const [draft, setDraft] = useLocalStorage<Draft>({
    key: draftKey(project.id),
    defaultValue: EMPTY_DRAFT,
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

  const unlisted = run.data && !runs?.some(({ id }) => id === run.data.id) ? [run.data] : [];

  const layers = [...(ownLayers ?? []), ...(library ?? [])];
  const present = layers.filter(
    (layer) => !layer.scenario && (draft.layers[layer.id] ?? layer.project_id !== null),
  );
  // A cloned run keeps its own layers, even if they were since set aside for another area.
  const setAside = layers.filter(
    ({ id, name, scenario }) =>
      scenario?.startsWith("Earlier area") &&
      draft.layers[id] &&
      !present.some((one) => one.name === name),
  );
  const usedLayers = [...present, ...setAside];
  const change = (changes: Partial<Draft>) => setDraft((before) => ({ ...before, ...changes }));
  const parts = datasets?.flatMap(({ options }) => [...(options?.also ?? []), options?.join]);
  const dataset =
    datasets?.find(({ id }) => id === draft.datasetId) ??
    datasets?.find(({ id }) => !parts?.includes(id)) ??
    datasets?.[0];
  const chosen = forDataset(draft, dataset?.id).spec;
  const spec = files ? withoutDeletedFiles(chosen, files) : chosen;
  const section = <Name extends Section>(name: Name) => (spec[name] ?? {}) as Sections[Name];
  const setSpec = (changed: Settings) =>
    setDraft((before) => ({ ...forDataset(before, dataset?.id), spec: changed }));
  const kindsDiffer = !!dataset?.kinds_differ;
  const ids = dataset ? fileIds(dataset.id, dataset.options) : [];
  return {
    project,
    loaded: !!(datasets && ownLayers && library && runs && (imports || !project.can_edit)),
    error:
      datasetList.error ??
      layerList.error ??
      libraryList.error ??
      runList.error ??
      importList.error,
    datasets: datasets ?? [],
    dataset,
    /** The records, and then the files that are merged or integrated with them. */
    files: ids.flatMap((id) => datasets?.find((one) => one.id === id) ?? []),
    kindsDiffer,
    integrated: kindsDiffer || (!!dataset?.info?.x_column && !!section("integration").integrate),
    chooseDataset: (datasetId: string) => setDraft((before) => forDataset(before, datasetId)),
    /** Of several files that are dropped together, the first to be offered is taken. */
    offerDataset: (datasetId: string) =>
      setDraft((before) =>
        before.datasetId === draft.datasetId ? forDataset(before, datasetId) : before,
      ),
    shapes: files?.filter(({ kind }) => kind === "zones") ?? [],
    imports: imports ?? [],
    /** The fetching and checking behind the latest press of “Make the map”. */
    preparation: imports?.find(({ kind }) => kind === "prepare an answer"),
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
    /** A batch's runs are listed only while one is open. */
    runs: [...unlisted, ...(runs ?? [])],
    run: run.data,
    runError: run.error,
    draft,
    change,
    /** Makes a run's data and settings the starting point for the next one. */
    adopt(run: Schemas["RunRead"]) {
      const { dataset_id, layer_ids, spec } = run;
      setDraft((before) => ({
        ...forDataset(before, dataset_id),
        layers: predictorsAmong(layers, layer_ids, spec?.predictors?.use),
        sources: { ...before.sources, ...choicesOfRun(run) },
        adopted: { ...spec },
        // How the records are read stays with them, where the Data step can change it.
        spec: { ...spec, records: undefined },
      }));
    },
  };
}

export type Study = ReturnType<typeof useStudy>;
