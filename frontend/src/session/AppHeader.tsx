import { Button, Menu } from "@mantine/core";
import { IconChevronDown } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link, NavLink } from "react-router";
import { api } from "../api/client";
import { Header } from "../components/Header";
import { restart, useUser } from "./session";

export function AppHeader({ title }: { title?: ReactNode }) {
  const user = useUser();
  const signOut = api.useMutation("delete", "/api/v1/session", { onSuccess: () => restart() });
  return (
    <Header title={title}>
      <nav className="places" aria-label="Site">
        <NavLink to="/" end>
          Projects
        </NavLink>
        <NavLink to="/library">Library</NavLink>
        {user.is_admin && <NavLink to="/admin">Administration</NavLink>}
      </nav>
      <Menu position="bottom-end">
        <Menu.Target>
          <Button
            variant="default"
            size="compact-sm"
            fw={500}
            rightSection={<IconChevronDown size={14} />}
          >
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
