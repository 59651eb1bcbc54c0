import { Anchor, Group, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";
import logo from "../logo.svg";
import { ThemeSwitch } from "./ThemeSwitch";

function SkipTo({ label, selector }: { label: string; selector: string }) {
  function skip() {
    const target = document.querySelector<HTMLElement>(selector);
    if (target && target.tabIndex < 0) target.tabIndex = -1;
    target?.focus();
  }
  return (
    <button type="button" className="skip" data-to={label} onClick={skip}>
      Skip to the {label}
    </button>
  );
}

export function Header({ title, children }: { title?: ReactNode; children?: ReactNode }) {
  return (
    <Group component="header" className="header" px="md" wrap="nowrap" gap="xs">
      <SkipTo label="content" selector="main" />
      <SkipTo label="map" selector=".maplibregl-canvas" />
      <Anchor component={Link} to="/" c="inherit" underline="never">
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
      <ThemeSwitch />
    </Group>
  );
}
