import type { Schemas } from "../../api/client";
import { variableOf } from "../../lib/layers";
import type { SourceChoices } from "./sourceChoices";

export type Settings = Record<string, unknown>;
export type Spec = NonNullable<Schemas["RunCreate"]["spec"]>;

/** The choices for the next run. They survive a reload. */
export interface Draft {
  datasetId?: string;
  /** Departures from the default: a project's own layers are used, the library's are not. */
  layers: Record<string, boolean>;
  spec: Settings;
  /** The settings of the run that they were taken from, with what it worked out itself. */
  adopted?: Settings;
  sources?: SourceChoices;
  /** Whose records are to be fetched, while the project has none. */
  species?: Schemas["Taxon"];
  /** By default the newest file of polygons. Null stands for countries or provinces. */
  zonesId?: string | null;
  /** What was chosen for each of the other files of records. */
  shelved?: Record<string, Settings>;
}

export const EMPTY_DRAFT: Draft = { layers: {}, spec: {} };
export const draftKey = (projectId: string) => `draft ${projectId}`;

/** Row numbers, filters and columns belong to the file that they were chosen for. */
export function forDataset(draft: Draft, datasetId: string | undefined): Draft {
  if (!datasetId || datasetId === draft.datasetId) return draft;
  const { cleaning, predictors, integration, fieldwork, ...common } = draft.spec;
  const { [datasetId]: own, ...shelved } = draft.shelved ?? {};
  if (draft.datasetId) shelved[draft.datasetId] = { cleaning, predictors, integration, fieldwork };
  return { ...draft, datasetId, shelved, spec: { ...common, ...own } };
}

/** An area or a background whose file has been deleted goes back to its default. */
export function withoutDeletedFiles(spec: Settings, files: { id: string }[]): Settings {
  const { area, sampling } = spec as Spec;
  const gone = (part?: { source?: string | null }) =>
    !!part?.source && !files.some(({ id }) => id === part.source);
  const kept = { ...spec };
  if (gone(area?.training) || gone(area?.map)) {
    const mapStays = !gone(area?.map) && area?.map?.kind !== "training";
    kept.area = {
      training: gone(area?.training) ? undefined : area?.training,
      map: mapStays ? area?.map : undefined,
    };
  }
  if (gone(sampling)) kept.sampling = { ...sampling, method: "random", source: null };
  return kept;
}

/** Which layers to tick for a run, whose own also include its mask, its bias and its truth. */
export function predictorsAmong(
  layers: { id: string; name: string }[],
  runLayerIds: string[],
  predictors?: string[] | null,
): Draft["layers"] {
  const learnt = (name: string) => !predictors || predictors.includes(variableOf(name));
  return Object.fromEntries(
    layers.map(({ id, name }) => [id, runLayerIds.includes(id) && learnt(name)]),
  );
}
