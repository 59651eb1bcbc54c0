import { Badge } from "@mantine/core";
import { IconAlertTriangle, IconCheck, IconX } from "@tabler/icons-react";
import type { Schemas } from "../../api/client";

export type Verdict = Schemas["UseVerdict"]["verdict"];

// Each has a sign and words, so that colour is never the only cue.
export const VERDICTS = {
  suitable: { label: "Suitable", Icon: IconCheck, bg: "#d7efe3", c: "#08503a" },
  caution: { label: "Use with caution", Icon: IconAlertTriangle, bg: "#fff0c2", c: "#6b4700" },
  unsuitable: { label: "Not suitable", Icon: IconX, bg: "#fde0dd", c: "#96190f" },
};

export function VerdictBadge({ verdict }: { verdict: Verdict }) {
  const { label, Icon, bg, c } = VERDICTS[verdict];
  return (
    <Badge
      component="span"
      bg={bg}
      c={c}
      tt="none"
      fz="xs"
      fw={600}
      px={7}
      lts={0}
      radius="sm"
      miw="max-content"
      leftSection={<Icon size={13} aria-hidden />}
    >
      {label}
    </Badge>
  );
}
