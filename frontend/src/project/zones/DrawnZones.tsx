import { Button, CloseButton, Group, Stack, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { IconPolygon } from "@tabler/icons-react";
import { useDrawnZones, type DrawnZone } from "./useDrawnZones";

function asFile(zones: DrawnZone[], taken: string[]) {
  const features = zones.map(({ name, geometry }) => ({
    type: "Feature",
    properties: { name },
    geometry,
  }));
  let name = "Drawn zones.geojson";
  for (let copy = 2; taken.includes(name); copy++) name = `Drawn zones ${copy}.geojson`;
  return new File([JSON.stringify({ type: "FeatureCollection", features })], name);
}

interface Props {
  projectId: string;
  /** The names of the project's files of shapes. */
  taken: string[];
  save: (file: File) => Promise<unknown>;
}

/** Zones are drawn and named one by one, and then kept as a file like any that is uploaded. */
export function DrawnZones({ projectId, taken, save }: Props) {
  const { zones, setZones, draw, onDrawn } = useDrawnZones(projectId);
  const keep = useMutation({
    async mutationFn() {
      await save(asFile(zones, taken));
      setZones([]);
    },
  });
  return (
    <Stack gap={6}>
      {zones.map((zone, index) => (
        <Group key={index} gap="xs" wrap="nowrap">
          <TextInput
            size="xs"
            flex={1}
            maxLength={200}
            aria-label={`Name of drawn zone ${index + 1}`}
            value={zone.name}
            onChange={({ target }) =>
              setZones(zones.map((one) => (one === zone ? { ...one, name: target.value } : one)))
            }
          />
          <CloseButton
            aria-label={`Remove ${zone.name}`}
            onClick={() => setZones(zones.filter((one) => one !== zone))}
          />
        </Group>
      ))}
      <Group gap="xs">
        <Button
          size="xs"
          variant="default"
          leftSection={<IconPolygon size={16} />}
          disabled={!!onDrawn}
          onClick={draw}
        >
          {zones.length ? "Draw another" : "Draw a zone"}
        </Button>
        {zones.length > 0 && (
          <Button size="xs" loading={keep.isPending} onClick={() => keep.mutate()}>
            Count in these zones
          </Button>
        )}
      </Group>
    </Stack>
  );
}
