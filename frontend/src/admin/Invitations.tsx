import { Button, Group, TextInput } from "@mantine/core";
import { ALL, api } from "../api/client";
import { Copyable, RowButton, Rows, Section } from "../components/blocks";
import { Form } from "../components/Form";
import { day } from "../lib/format";

export function Invitations() {
  const open = api.useQuery("get", "/api/v1/admin/invitations", { params: { query: ALL } }).data
    ?.items;
  const invite = api.useMutation("post", "/api/v1/admin/invitations");
  const revoke = api.useMutation("delete", "/api/v1/admin/invitations/{invitation_id}", {
    onSuccess: invite.reset,
  });
  if (!open) return null;
  const body = open.map(({ id, name, expires_at }) => [
    name,
    day(expires_at),
    <RowButton onClick={() => revoke.mutate({ params: { path: { invitation_id: id } } })}>
      Withdraw
    </RowButton>,
  ]);
  return (
    <Section
      title="Invitations"
      hint="The only way to an account. Send the link yourself; it works once, within seven days."
    >
      <Form onSubmit={(field) => invite.mutate({ body: { name: field("name") } })}>
        <Group align="end">
          <TextInput name="name" label="Whom it is for" flex={1} required />
          <Button type="submit" loading={invite.isPending}>
            Make invitation
          </Button>
        </Group>
      </Form>
      {invite.data && <Copyable label="The invitation, shown only now" value={invite.data.url} />}
      {body.length > 0 && <Rows head={["For", "Expires", ""]} body={body} />}
    </Section>
  );
}
