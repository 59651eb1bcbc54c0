import type { Schemas } from "../api/client";
import { Rows } from "../components/blocks";
import { count } from "../lib/format";

export function FoldCounts({ noun, folds }: { noun: string; folds: Schemas["FoldCounts"][] }) {
  const buffered = folds.some(({ excluded }) => excluded);
  return (
    <Rows
      head={[noun, "Presences", "Zeros", "Prevalence", ...(buffered ? ["Idle"] : [])]}
      body={folds.map(({ fold, presences, zeros, excluded }) => [
        fold,
        count(presences),
        count(zeros),
        `${((100 * presences) / (presences + zeros)).toFixed(1)}%`,
        ...(buffered ? [count(excluded)] : []),
      ])}
    />
  );
}

/** How many of each source's rows are held out in each part. */
export function SourceFolds({ sources = [] }: { sources?: Schemas["SourceAccount"][] }) {
  const parts = sources[0]?.by_fold.map((_, at) => String(at + 1));
  if (!parts?.length) return null;
  return (
    <Rows
      head={["Rows in part", ...parts]}
      body={sources.map(({ settings, by_fold }) => [settings.label, ...by_fold.map(count)])}
    />
  );
}
