import { Button, Group, NativeSelect, Paper, Stack, Text, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, http, unwrap, type Schemas } from "../../api/client";
import { Trouble } from "../../components/blocks";
import { counted } from "../../lib/format";
import type { Study } from "../useStudy";

type Request = Schemas["RecordsRequest"];
const SOURCES = [
  { value: "gbif", label: "GBIF" },
  { value: "obis", label: "OBIS (sea)" },
];

export function SpeciesSearch({ study }: { study: Study }) {
  const [name, setName] = useState("");
  const [source, setSource] = useState<Request["source"]>("gbif");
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
      <form
        onSubmit={(event) => {
          event.preventDefault();
          search.mutate({ name, source, area });
        }}
      >
        <Group gap={6} wrap="nowrap">
          <TextInput
            flex={1}
            aria-label="Scientific name"
            placeholder="Look up a scientific name"
            value={name}
            onChange={({ target }) => setName(target.value)}
          />
          <NativeSelect
            aria-label="Service"
            data={SOURCES}
            value={source}
            onChange={({ target }) => setSource(target.value as Request["source"])}
          />
          <Button
            type="submit"
            variant="default"
            disabled={!name.trim()}
            loading={search.isPending}
          >
            Find
          </Button>
        </Group>
      </form>
      <Trouble error={search.error} />
      {found && asked && (
        <Paper withBorder p="sm" role="status">
          <Text size="sm">
            <b>
              <i>{found.match.name}</i>
            </b>
            , {found.match.rank}
          </Text>
          <Text size="xs" c="dimmed">
            {found.match.classification.join(" › ")}
          </Text>
          {found.match.remark && (
            <Text size="sm" mt={4}>
              {found.match.remark}
            </Text>
          )}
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
        </Paper>
      )}
    </Stack>
  );
}
