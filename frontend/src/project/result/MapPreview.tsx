import { Group, Loader, Paper, Text } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { MapView } from "../../map/MapView";

/** The rough picture of a large map that is still being made. */
export function MapPreview({ preview }: { preview: Schemas["MapRead"] }) {
  return (
    <MapView scene={{ raster: preview, bounds: preview.bounds }}>
      <Paper shadow="sm" p="sm" maw={340}>
        <Group gap="xs" wrap="nowrap">
          <Loader size="xs" aria-hidden />
          <Text size="sm" fw={600}>
            Rough preview
          </Text>
        </Group>
        <Text size="xs" c="dimmed" mt={4}>
          It sharpens as the map is made, and does not show where the model extrapolates. Base
          decisions on the finished map.
        </Text>
      </Paper>
    </MapView>
  );
}
