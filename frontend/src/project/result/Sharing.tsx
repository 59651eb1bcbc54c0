import { Button, Group, NumberInput, TextInput } from "@mantine/core";
import { ALL, api, type Schemas } from "../../api/client";
import { Copyable, RowButton, Rows, Section } from "../../components/blocks";
import { Form } from "../../components/Form";
import { day } from "../../lib/format";

export function Sharing({ run, sensitive }: { run: Schemas["RunRead"]; sensitive: boolean }) {
  const path = { run_id: run.id };
  const links =
    api.useQuery("get", "/api/v1/runs/{run_id}/shares", { params: { path, query: ALL } }).data
      ?.items ?? [];
  const create = api.useMutation("post", "/api/v1/runs/{run_id}/shares");
  const revoke = api.useMutation("delete", "/api/v1/runs/{run_id}/shares/{share_id}", {
    onSuccess: create.reset,
  });
  const body = links.map(({ id, name, expires_at, last_used_at }) => [
    name,
    day(expires_at),
    day(last_used_at),
    <RowButton onClick={() => revoke.mutate({ params: { path: { ...path, share_id: id } } })}>
      Revoke
    </RowButton>,
  ]);
  return (
    <Section
      title="Share the maps"
      hint={`Anyone with the link sees the maps, in a browser or in QGIS, but not the records. ${sensitive ? "They are coarsened or withheld, as this project is sensitive." : "A detailed map can hint at them: for a threatened species, mark the project sensitive under People."}`}
    >
      <Form
        onSubmit={(field) =>
          create.mutate({
            params: { path },
            body: { name: field("name"), days: Number(field("days")) || null },
          })
        }
      >
        <Group align="end" gap="xs" wrap="nowrap">
          <TextInput name="name" label="Whom it is for" flex={1} required />
          <NumberInput
            name="days"
            label="Days"
            defaultValue={90}
            min={1}
            max={3650}
            w={76}
            placeholder="No end"
            hideControls
          />
          <Button type="submit" variant="default" loading={create.isPending}>
            Make link
          </Button>
        </Group>
      </Form>
      {create.data && (
        <>
          <Copyable label="The link, shown only now" value={create.data.url} />
          {Object.entries(create.data.xyz).map(([name, url]) => (
            <Copyable key={name} label={`XYZ tiles: ${name}`} value={url} />
          ))}
        </>
      )}
      {body.length > 0 && <Rows head={["For", "Expires", "Last used", ""]} body={body} />}
    </Section>
  );
}
