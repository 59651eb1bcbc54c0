import { Badge, Button, Menu, NumberInput, Select, Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { notifications } from "@mantine/notifications";
import type { ReactNode } from "react";
import { ALL, api, type Schemas } from "../api/client";
import { confirm, Copyable, Rows, Section, Waiting } from "../components/blocks";
import { Form } from "../components/Form";
import { bytes, counted, day } from "../lib/format";
import { useUser } from "../session/session";

type User = Schemas["UserRead"];

/** A dialog with one input, which must be named "answer". */
function ask(title: string, input: ReactNode, verb: string, onAnswer: (answer: string) => void) {
  const submit = (field: (name: string) => string) => {
    modals.closeAll();
    onAnswer(field("answer"));
  };
  modals.open({
    title,
    children: (
      <Form onSubmit={submit}>
        {input}
        <Button type="submit">{verb}</Button>
      </Form>
    ),
  });
}

function Actions({ user, everyone }: { user: User; everyone: User[] }) {
  const params = { path: { user_id: user.id } };
  const myself = useUser().id === user.id;
  const patch = api.useMutation("patch", "/api/v1/admin/users/{user_id}");
  const update = (body: Schemas["UserUpdate"]) => patch.mutate({ params, body });
  const reset = api.useMutation("post", "/api/v1/admin/users/{user_id}/password-reset", {
    onSuccess: ({ url }) =>
      void modals.open({
        title: `Send this to ${user.username}`,
        children: <Copyable label="It works once, within a day" value={url} />,
      }),
  });
  const transfer = api.useMutation("post", "/api/v1/admin/users/{user_id}/transfer", {
    onSuccess: ({ project_ids }) =>
      void notifications.show({
        message: `Transferred ${counted(project_ids.length, "project")}.`,
      }),
  });
  const heirs = everyone
    .filter((other) => other !== user && !other.disabled)
    .map(({ username }) => username);
  const quota = (
    <NumberInput
      name="answer"
      label="GB"
      defaultValue={user.quota_bytes / 1e9}
      min={0.001}
      required
    />
  );
  const heir = <Select name="answer" label="New owner" data={heirs} searchable required />;
  const name = user.username;
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button size="compact-xs" variant="default" aria-label={`Manage ${name}`}>
          Manage
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item
          onClick={() =>
            ask(`Quota of ${name}`, quota, "Save", (gb) => update({ quota_gb: Number(gb) }))
          }
        >
          Set quota
        </Menu.Item>
        <Menu.Item
          onClick={() =>
            ask(`Transfer the projects of ${name}`, heir, "Transfer", (to) =>
              transfer.mutate({ params, body: { to } }),
            )
          }
        >
          Transfer projects
        </Menu.Item>
        <Menu.Item onClick={() => update({ is_admin: !user.is_admin })}>
          {user.is_admin ? "Make an ordinary user" : "Make an administrator"}
        </Menu.Item>
        <Menu.Item
          disabled={myself}
          onClick={() =>
            confirm(
              `Reset the password of ${name}?`,
              "Their password, sessions and tokens stop working now.",
              "Reset",
              () => reset.mutate({ params }),
            )
          }
        >
          Reset password
        </Menu.Item>
        {user.disabled ? (
          <Menu.Item onClick={() => update({ disabled: false })}>Enable</Menu.Item>
        ) : (
          <Menu.Item
            c="red"
            disabled={myself}
            onClick={() =>
              confirm(
                `Disable ${name}?`,
                "Their sessions, tokens and shared links are revoked. Their projects stay.",
                "Disable",
                () => update({ disabled: true }),
              )
            }
          >
            Disable
          </Menu.Item>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}

export function Users() {
  const { data, error } = api.useQuery("get", "/api/v1/admin/users", { params: { query: ALL } });
  if (!data) return <Waiting error={error} />;
  const body = data.items.map((user) => [
    <Text size="sm" fw={500}>
      {user.username}
    </Text>,
    user.disabled ? (
      <Badge color="gray" variant="light">
        Disabled
      </Badge>
    ) : user.is_admin ? (
      "Administrator"
    ) : (
      "User"
    ),
    `${bytes(user.used_bytes)} of ${bytes(user.quota_bytes)}`,
    day(user.created_at),
    <Actions user={user} everyone={data.items} />,
  ]);
  return (
    <Section
      title="Accounts"
      hint="Administrators manage accounts, but cannot open projects that they are not members of."
    >
      <Rows head={["Name", "Standing", "Storage", "Since", ""]} body={body} />
    </Section>
  );
}
