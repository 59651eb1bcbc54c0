import type { Schemas } from "../../api/client";
import type { Settings, Spec } from "./draft";

/** By the id of each file, so that they stay with it when files are added or removed. */
export type SourceChoices = Record<string, Partial<Schemas["SourceSettings"]> | undefined>;

/** The sections that an integrated model refuses. */
const REFUSED = [
  "preset",
  "auto",
  "learner",
  "ensemble",
  "recipe",
  "selection",
  "tuning",
  "spatial",
];
export const REFUSED_SCHEMES = ["leave_one_out", "nndm"];
/** An integrated model's background is spread evenly over the area. */
export const EVEN_METHODS = ["random", "bias"];

export function evenSampling(sampling: Spec["sampling"] = {}): Schemas["Sampling"] {
  const method = EVEN_METHODS.includes(sampling.method ?? "") ? sampling.method : undefined;
  return { ...sampling, method, min_km: null, max_km: null, halving_km: null, source: null };
}

export const fileIds = (id: string, options?: { also?: string[] | null } | null) => [
  id,
  ...(options?.also ?? []),
];

export function choicesOfRun({
  dataset_id,
  spec,
}: {
  dataset_id: string;
  spec?: Spec | null;
}): SourceChoices {
  const ids = fileIds(dataset_id, spec?.records);
  return Object.fromEntries(spec?.integration?.sources?.map((one, at) => [ids[at], one]) ?? []);
}

export function asIntegrated(spec: Settings, ids: string[], choices: SourceChoices = {}): Settings {
  const { validation, integration, sampling } = spec as Spec;
  const scheme = REFUSED_SCHEMES.includes(validation?.scheme ?? "")
    ? undefined
    : validation?.scheme;
  return {
    ...Object.fromEntries(Object.entries(spec).filter(([name]) => !REFUSED.includes(name))),
    predictors: undefined,
    sampling: evenSampling(sampling),
    validation: { ...validation, scheme, null_models: undefined },
    integration: { ...integration, integrate: true, sources: ids.map((id) => choices[id] ?? {}) },
  };
}
