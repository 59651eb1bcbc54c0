import { useQueries } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../../api/client";
import { explain } from "../../api/problems";
import { Rows, Section } from "../../components/blocks";
import { score } from "../../lib/format";

interface Props {
  runId: string;
  others: { id: string; label: ReactNode }[];
}

export function NicheOverlap({ runId, others }: Props) {
  const found = useQueries({
    queries: others.map(({ id }) =>
      api.queryOptions(
        "get",
        "/api/v1/runs/{run_id}/overlap",
        { params: { path: { run_id: runId }, query: { other: id } } },
        { staleTime: "static" },
      ),
    ),
  });
  const body = found.map(({ data, error }, index) => [
    others[index]?.label,
    error ? explain(error) : score(data?.schoener_d),
    score(data?.warren_i),
  ]);
  return (
    <Section title="Niche overlap" hint="How alike two maps are where both have data, from 0 to 1.">
      <Rows head={["With", "Schoener's D", "Warren's I"]} body={body} />
    </Section>
  );
}
