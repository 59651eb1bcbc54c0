import { Button, Group, NativeSelect, Paper, Stack, Text, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api, http, unwrap, type Schemas } from "../../api/client";
import { Trouble } from "../../components/blocks";
import { counted } from "../../lib/format";
import type { Study } from "../useStudy";

type Request = Schemas["RecordsRequest"];
const SOURCES = [
  { value: "gbif", label: "GBIF" },
  { value: "obis", label: "OBIS (sea)" },
];

export const sourceLabel = (source = "gbif") => source.toUpperCase();

interface FormProps {
  label?: string;
  first?: Schemas["Taxon"];
  primary?: boolean;
  busy?: boolean;
  onFind: (species: Schemas["Taxon"]) => void;
}

export function NameForm({ label, first, primary, busy, onFind }: FormProps) {
  const [name, setName] = useState(first?.name ?? "");
  const [source, setSource] = useState(first?.source ?? "gbif");
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onFind({ name: name.trim(), source });
      }}
    >
      <Group gap={6} wrap="nowrap" align="end">
        <TextInput
          flex={1}
          label={label}
          aria-label={label ? undefined : "Scientific name"}
          placeholder="Its scientific name"
          required
          withAsterisk={false}
          maxLength={200}
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
        <NativeSelect
          aria-label="Service"
          data={SOURCES}
          value={source}
          onChange={({ target }) => setSource(target.value as typeof source)}
        />
        <Button type="submit" variant={primary ? "filled" : "default"} loading={busy}>
          Find
        </Button>
      </Group>
    </form>
  );
}

/** What a service took a name to be. */
export function Match({ match, children }: { match: Schemas["NameMatch"]; children: ReactNode }) {
  return (
    <Paper withBorder p="sm" role="status">
      <Text size="sm">
        <b>
          <i>{match.name}</i>
        </b>
        , {match.rank}
      </Text>
      <Text size="xs" c="dimmed">
        {match.classification.join(" › ")}
      </Text>
      {match.remark && (
        <Text size="sm" mt={4}>
          {match.remark}
        </Text>
      )}
      {children}
    </Paper>
  );
}

export function SpeciesSearch({ study }: { study: Study }) {
  const params = { path: { project_id: study.project.id } };
  const { training } = study.section("area");
  // A buffer or a hull goes around records, which are yet to come.
  const area = ["place", "box", "polygon", "file"].includes(training?.kind ?? "")
    ? training
    : undefined;
  const search = useMutation({
    mutationFn: (body: Request) =>
      unwrap(http.POST("/api/v1/projects/{project_id}/species-matches", { params, body })),
    meta: { showsItsErrors: true },
  });
  const fetch = api.useMutation("post", "/api/v1/projects/{project_id}/record-imports", {
    onSuccess: () => search.reset(),
  });
  const { data: found, variables: asked } = search;
  return (
    <Stack gap="xs">
      <NameForm busy={search.isPending} onFind={(species) => search.mutate({ ...species, area })} />
      <Trouble error={search.error} />
      {found && asked && (
        <Match match={found.match}>
          <Button
            mt="xs"
            size="xs"
            disabled={!found.records}
            loading={fetch.isPending}
            onClick={() => fetch.mutate({ params, body: asked })}
          >
            Get {counted(found.records, "record")}
            {asked.area && " around the study's area"}
          </Button>
        </Match>
      )}
    </Stack>
  );
}
