import { Anchor, Group, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";
import logo from "../logo.svg";

export function Header({ title, children }: { title?: ReactNode; children?: ReactNode }) {
  return (
    <Group component="header" className="header" px="md" wrap="nowrap" gap="sm">
      <Anchor component={Link} to="/" c="dark" underline="never">
        <Group gap={8} wrap="nowrap">
          <img src={logo} alt="" width={28} height={28} />
          <Text component="h1" fw={700} size="lg">
            Rangecast
          </Text>
        </Group>
      </Anchor>
      <Group flex={1} miw={0} gap="xs" wrap="nowrap">
        {title}
      </Group>
      {children}
    </Group>
  );
}
