import {
  Button,
  Checkbox,
  Group,
  NumberInput,
  PasswordInput,
  Progress,
  TextInput,
} from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { ALL, api, queries, SESSION_KEY } from "../api/client";
import { Copyable, RowButton, Rows, Section } from "../components/blocks";
import { Form } from "../components/Form";
import { Page } from "../components/Page";
import { bytes, day } from "../lib/format";
import { AppHeader } from "./AppHeader";
import { NewPassword } from "./entrances";
import { useUser } from "./session";

function Tokens() {
  const tokens =
    api.useQuery("get", "/api/v1/account/tokens", { params: { query: ALL } }).data?.items ?? [];
  const create = api.useMutation("post", "/api/v1/account/tokens");
  const revoke = api.useMutation("delete", "/api/v1/account/tokens/{token_id}");
  const body = tokens.map((token) => [
    token.name,
    token.read_only ? "Read-only" : "Read and write",
    day(token.expires_at),
    day(token.last_used_at),
    <RowButton onClick={() => revoke.mutate({ params: { path: { token_id: token.id } } })}>
      Revoke
    </RowButton>,
  ]);
  return (
    <Section title="API tokens" hint="A script that holds a token can do what you can.">
      <Form
        onSubmit={(field) =>
          create.mutate({
            body: {
              name: field("name"),
              days: Number(field("days")) || null,
              read_only: !!field("readOnly"),
            },
          })
        }
      >
        <Group align="end">
          <TextInput name="name" label="What it is for" flex={1} required />
          <NumberInput
            name="days"
            label="Days valid"
            defaultValue={365}
            min={1}
            max={3650}
            w={110}
            placeholder="No end"
          />
          <Checkbox name="readOnly" label="Read-only" mb={8} />
          <Button type="submit" loading={create.isPending}>
            Make token
          </Button>
        </Group>
      </Form>
      {create.data && <Copyable label="Your new token, shown only now" value={create.data.token} />}
      {body.length > 0 && (
        <Rows head={["Name", "Access", "Expires", "Last used", ""]} body={body} />
      )}
    </Section>
  );
}

function Password() {
  const user = useUser();
  const change = api.useMutation("put", "/api/v1/account/password", {
    onSuccess(session) {
      queries.setQueryData(SESSION_KEY, session);
      notifications.show({
        message: "Your password is changed, and your other sessions have ended.",
      });
    },
  });
  const hint = user.has_password
    ? undefined
    : `With one, you sign in as “${user.username}” and not by link.`;
  return (
    <Section title="Password" hint={hint}>
      <Form
        onSubmit={(field, form) =>
          change.mutate(
            { body: { current: field("current") || null, password: field("password") } },
            { onSuccess: () => form.reset() },
          )
        }
      >
        <Group align="end" grow>
          {user.has_password && (
            <PasswordInput
              name="current"
              label="Current password"
              autoComplete="current-password"
              required
            />
          )}
          <NewPassword />
        </Group>
        <Button type="submit" variant="default" w="fit-content" loading={change.isPending}>
          Set password
        </Button>
      </Form>
    </Section>
  );
}

export function AccountPage() {
  const user = useUser();
  return (
    <>
      <AppHeader />
      <Page title={`Account: ${user.username}`}>
        <Section
          title="Storage"
          hint={`${bytes(user.used_bytes)} of ${bytes(user.quota_bytes)}, counting deleted projects until they are erased.`}
        >
          <Progress value={(100 * user.used_bytes) / user.quota_bytes} aria-label="Storage used" />
        </Section>
        <Tokens />
        <Password />
      </Page>
    </>
  );
}
