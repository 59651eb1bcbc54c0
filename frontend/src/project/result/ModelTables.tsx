import { List } from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { withoutFlags } from "../../api/problems";
import { Section, Trouble } from "../../components/blocks";
import { DataTable } from "./DataTable";

export function WhatWasBuilt({ model }: { model: Schemas["ModelSummary"] }) {
  return (
    <Section title={model.label}>
      <List size="sm" spacing={4}>
        {model.reasons.map((reason) => (
          <List.Item key={reason}>{withoutFlags(reason)}</List.Item>
        ))}
      </List>
    </Section>
  );
}

export function ModelTables({ run }: { run: Schemas["RunRead"] }) {
  const { data, error } = api.useQuery(
    "get",
    "/api/v1/runs/{run_id}/tables",
    { params: { path: { run_id: run.id } } },
    { staleTime: "static" },
  );
  return (
    data?.map(({ title, caption, rows }, index) => (
      <Section key={index} title={title} hint={caption}>
        <DataTable name={title} rows={rows} />
      </Section>
    )) ?? <Trouble error={error} />
  );
}
