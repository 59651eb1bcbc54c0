import { api, type Schemas } from "../../api/client";
import type { RecordsFile } from "../useStudy";

type Options = Schemas["RecordOptions"];

/** What must change for a file to be read as `wanted` says. What it finds itself stays unset. */
export function optionsToChange({ options, info }: RecordsFile, wanted: Options): Options {
  const species = Object.keys(info?.species ?? {});
  const found: Record<string, unknown> = {
    ...info,
    species: species.length === 1 ? species[0] : null,
    species_column: info?.species_column ?? "none",
    zeros: "background",
  };
  const changes = Object.entries(wanted).filter(([name, value]) => {
    const set = options?.[name as keyof Options] ?? null;
    const unset = set === null || set === "auto";
    if (name === "sheet" || (unset && value === found[name])) return false;
    return JSON.stringify(value) !== JSON.stringify(set);
  });
  return Object.fromEntries(changes);
}

/** How records are read is kept with their file, so taking over a spec changes it there. */
export function useRecordsAs() {
  const { mutateAsync } = api.useMutation("patch", "/api/v1/datasets/{dataset_id}");
  return async (file: RecordsFile | undefined, wanted: Options = {}) => {
    const body = file ? optionsToChange(file, wanted) : {};
    if (!file || !Object.keys(body).length) return;
    await mutateAsync({ params: { path: { dataset_id: file.id } }, body });
  };
}
