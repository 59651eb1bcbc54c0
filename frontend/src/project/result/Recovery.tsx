import type { Schemas } from "../../api/client";
import { Rows, Section } from "../../components/blocks";
import { score } from "../../lib/format";

const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

export function Recovery({ found, auc }: { found: Schemas["Recovery"]; auc: number }) {
  const body = [
    ["AUC that was estimated", score(auc)],
    ["AUC over the whole area", score(found.true_auc)],
    ["AUC of the truth itself", score(found.best_auc)],
    ["Correlation (Pearson)", score(found.pearson)],
    ["Rank correlation (Spearman)", score(found.spearman)],
    ["Overlap (Schoener’s D)", score(found.overlap)],
    ["Area truly occupied", percent(found.occupied_share)],
    ["Area called suitable", percent(found.suitable_share)],
    ["Occupied area that was found", percent(found.sensitivity)],
    ["Empty area that was left out", percent(found.specificity)],
    ...(found.rmse === null ? [] : [["Error of the probability (RMSE)", score(found.rmse)]]),
  ];
  return (
    <Section title="Against the truth" hint="This species is simulated, so its true map is known.">
      <Rows head={["Measure", "Value"]} body={body} />
    </Section>
  );
}
