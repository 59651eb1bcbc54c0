import { Badge } from "@mantine/core";
import { IconAlertTriangle, IconCheck, IconX } from "@tabler/icons-react";
import type { Schemas } from "../../api/client";

export type Verdict = Schemas["UseVerdict"]["verdict"];

// Each has a sign and words, so that colour is never the only cue.
export const VERDICTS = {
  suitable: { label: "Suitable", Icon: IconCheck, color: "forest" },
  caution: { label: "Use with caution", Icon: IconAlertTriangle, color: "yellow" },
  unsuitable: { label: "Not suitable", Icon: IconX, color: "red" },
};

export function VerdictBadge({ verdict }: { verdict: Verdict }) {
  const { label, Icon, color } = VERDICTS[verdict];
  return (
    <Badge
      component="span"
      variant="light"
      color={color}
      fz="xs"
      px={7}
      miw="max-content"
      leftSection={<Icon size={13} aria-hidden />}
    >
      {label}
    </Badge>
  );
}
