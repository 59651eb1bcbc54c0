import {
  Anchor,
  Button,
  Center,
  Code,
  Group,
  Paper,
  PasswordInput,
  Stack,
  Text,
  TextInput,
  Title,
} from "@mantine/core";
import { useEffect, type ReactNode } from "react";
import { api } from "../api/client";
import { Trouble, Waiting } from "../components/blocks";
import { Form } from "../components/Form";
import { usePageTitle } from "../components/Page";
import logo from "../logo.svg";
import { restart } from "./session";

const entering = { meta: { entrance: true }, onSuccess: () => restart() };
const linkSecret = () => location.hash.slice(1);

function Entrance({ title, children }: { title: string; children: ReactNode }) {
  usePageTitle(title.replace(" to Rangecast", ""));
  return (
    <Center component="main" flex={1} bg="forest.0">
      <Paper w={420} maw="100%" p="xl" shadow="sm" withBorder>
        <Stack>
          <Group gap="sm">
            <img src={logo} alt="" width={36} height={36} />
            <Title order={1} size="h3">
              {title}
            </Title>
          </Group>
          {children}
        </Stack>
      </Paper>
    </Center>
  );
}

export function NewPassword() {
  return (
    <PasswordInput
      name="password"
      label="New password"
      description="At least 12 characters. A few unrelated words work well."
      autoComplete="new-password"
      minLength={12}
      required
    />
  );
}

export function SignInPage() {
  const signIn = api.useMutation("post", "/api/v1/session", {
    ...entering,
    onSuccess: () => location.reload(),
  });
  return (
    <Entrance title="Sign in to Rangecast">
      <Form
        onSubmit={(field) =>
          signIn.mutate({ body: { username: field("username"), password: field("password") } })
        }
      >
        <TextInput name="username" label="User name" autoComplete="username" autoFocus required />
        <PasswordInput name="password" label="Password" autoComplete="current-password" required />
        <Trouble error={signIn.error} />
        <Button type="submit" loading={signIn.isPending}>
          Sign in
        </Button>
      </Form>
      <Text size="sm" c="dimmed">
        On your own computer, open the link that <Code>rangecast serve</Code> printed. In a lab, ask
        an administrator for an invitation or a new password.
      </Text>
    </Entrance>
  );
}

export function SignInLinkPage() {
  const { mutate, error } = api.useMutation("post", "/api/v1/session/link", entering);
  useEffect(
    () => (linkSecret() ? mutate({ body: { secret: linkSecret() } }) : restart()),
    [mutate],
  );
  if (!error) return <Waiting error={null} />;
  return (
    <Entrance title="Sign in to Rangecast">
      <Trouble error={error} />
      <Anchor href="/">Go to the app</Anchor>
    </Entrance>
  );
}

export function JoinPage() {
  const join = api.useMutation("post", "/api/v1/session/invitation", entering);
  return (
    <Entrance title="Make your account">
      <Form
        onSubmit={(field) =>
          join.mutate({
            body: {
              secret: linkSecret(),
              username: field("username"),
              password: field("password"),
            },
          })
        }
      >
        <TextInput
          name="username"
          label="User name"
          description="Colleagues add you to projects by it."
          autoComplete="username"
          required
        />
        <NewPassword />
        <Trouble error={join.error} />
        <Button type="submit" loading={join.isPending}>
          Make account
        </Button>
      </Form>
    </Entrance>
  );
}

export function ResetPage() {
  const reset = api.useMutation("post", "/api/v1/session/reset", entering);
  return (
    <Entrance title="Choose a password">
      <Form
        onSubmit={(field) =>
          reset.mutate({ body: { secret: linkSecret(), password: field("password") } })
        }
      >
        <NewPassword />
        <Trouble error={reset.error} />
        <Button type="submit" loading={reset.isPending}>
          Save and sign in
        </Button>
      </Form>
    </Entrance>
  );
}
