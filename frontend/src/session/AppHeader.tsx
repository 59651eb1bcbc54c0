import { Button, Menu } from "@mantine/core";
import { IconChevronDown } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api } from "../api/client";
import { Header } from "../components/Header";
import { restart, useUser } from "./session";

export function AppHeader({ title }: { title?: ReactNode }) {
  const user = useUser();
  const signOut = api.useMutation("delete", "/api/v1/session", { onSuccess: () => restart() });
  const plain = { variant: "subtle", color: "gray", c: "dark", size: "compact-sm", fw: 500 };
  return (
    <Header title={title}>
      <Button component={Link} to="/" {...plain}>
        Projects
      </Button>
      <Button component={Link} to="/library" {...plain}>
        Library
      </Button>
      {user.is_admin && (
        <Button component={Link} to="/admin" {...plain}>
          Administration
        </Button>
      )}
      <Menu position="bottom-end">
        <Menu.Target>
          <Button variant="default" size="compact-sm" rightSection={<IconChevronDown size={14} />}>
            {user.username}
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item component={Link} to="/account">
            Account and tokens
          </Menu.Item>
          <Menu.Item component="a" href="/docs" target="_blank">
            REST API
          </Menu.Item>
          <Menu.Item onClick={() => signOut.mutate({})}>Sign out</Menu.Item>
        </Menu.Dropdown>
      </Menu>
    </Header>
  );
}
