import { ColorSwatch, Group, Table, Text } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { amount, percent } from "../../lib/format";

const share = (value: number | null) => (value === null ? "–" : percent(value));

/** A view's classes from the highest down, with the reason for its cut-offs. */
export function ClassTable({ view }: { view: Schemas["ViewRead"] }) {
  const body = [...view.classes].reverse().map((one) => [
    <Group gap={6} wrap="nowrap">
      <ColorSwatch color={one.colour} size={12} radius={2} style={{ flex: "none" }} />
      {one.label}
    </Group>,
    one.value ? one.start.toFixed(3) : "0",
    amount(one.km2),
    share(one.extrapolated_share),
    percent(one.presences),
  ]);
  return (
    <div>
      <Table
        aria-label={view.title}
        fz="xs"
        horizontalSpacing={4}
        verticalSpacing={5}
        data={{ head: ["Class", "From", "km²", "Extrapolated", "Presences"], body }}
      />
      <Text size="xs" c="dimmed" mt={6}>
        {view.reason} {view.about} Presences are the held-out ones.
        {view.coarsened && " The map is coarsened, and the km² are those of the detailed one."}
      </Text>
    </div>
  );
}
