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
