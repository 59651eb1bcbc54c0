import { api, type Schemas } from "../../api/client";
import { Section, Trouble } from "../../components/blocks";
import { Sentences } from "../../components/Notes";
import { Listings } from "../../components/DataTable";

export function WhatWasBuilt({ model }: { model: Schemas["ModelSummary"] }) {
  return (
    <Section title={model.label}>
      <Sentences items={model.reasons.map((one) => one.replace(`${model.label}: `, ""))} />
    </Section>
  );
}

export function ModelTables({
  run,
  wanted,
}: {
  run: Schemas["RunRead"];
  wanted: (id: string) => boolean;
}) {
  const { data, error } = api.useQuery(
    "get",
    "/api/v1/runs/{run_id}/tables",
    { params: { path: { run_id: run.id } } },
    { staleTime: "static" },
  );
  return data ? (
    <Listings tables={data.filter(({ id }) => wanted(id))} />
  ) : (
    <Trouble error={error} />
  );
}
