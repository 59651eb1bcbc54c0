import { ActionIcon, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { useColorScheme } from "@mantine/hooks";
import { IconMoon, IconSun } from "@tabler/icons-react";
import { AT_ONCE } from "../lib/useSmallScreen";

export const useScheme = () => useComputedColorScheme("light", AT_ONCE);

/** Switching back to the system's theme follows the system again. */
export function ThemeSwitch() {
  const { setColorScheme } = useMantineColorScheme();
  const system = useColorScheme("light", AT_ONCE);
  const other = useScheme() === "dark" ? "light" : "dark";
  const label = `Switch to the ${other} theme`;
  return (
    <ActionIcon
      variant="subtle"
      color="gray"
      aria-label={label}
      title={label}
      onClick={() => setColorScheme(other === system ? "auto" : other)}
    >
      {other === "dark" ? <IconMoon size={18} /> : <IconSun size={18} />}
    </ActionIcon>
  );
}
