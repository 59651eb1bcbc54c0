import { Stack, Tabs } from "@mantine/core";
import type { ReactNode } from "react";

interface Props {
  /** By their titles. Those without content are left out. */
  views: Record<string, ReactNode>;
  chosen: string | null;
  onChange: (name: string) => void;
}

export function ViewTabs({ views, chosen, onChange }: Props) {
  const names = Object.keys(views).filter((name) => views[name]);
  // A value becomes part of an element's id, which may hold no space.
  const idOf = encodeURIComponent;
  return (
    <Tabs
      value={idOf(names.find((name) => name === chosen) ?? names[0] ?? "")}
      keepMounted={false}
      onChange={(id) => id && onChange(decodeURIComponent(id))}
    >
      <Tabs.List grow mb="md">
        {names.map((name) => (
          <Tabs.Tab key={name} value={idOf(name)} px={4}>
            {name}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {names.map((name) => (
        <Tabs.Panel key={name} value={idOf(name)}>
          <Stack gap="lg">{views[name]}</Stack>
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}
