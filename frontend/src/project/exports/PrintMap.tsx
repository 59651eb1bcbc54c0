import { Button, Checkbox, Group, Image, MultiSelect, Select, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconDownload } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { Section, Waiting } from "../../components/blocks";
import type { Study } from "../useStudy";
import { useMapChoices } from "./useMapChoices";

const MOST_PANELS = 12;
const PREVIEW_PIXELS = 800;
const WIDTHS = [
  { value: "85", label: "One column, 85 mm" },
  { value: "170", label: "A page, 170 mm" },
  { value: "260", label: "Large, 260 mm" },
];

/** The picture as a data URL, or the server's reason for refusing it. */
async function pictureAt(url: string, signal: AbortSignal) {
  const response = await fetch(url, { signal });
  if (!response.ok) throw await response.json();
  const [reader, picture] = [new FileReader(), await response.blob()];
  return new Promise<string>((resolve) => {
    reader.onload = () => resolve(reader.result as string);
    reader.readAsDataURL(picture);
  });
}

export function PrintMap({ study, run }: { study: Study; run: Schemas["RunRead"] }) {
  const choices = useMapChoices(study, run);
  const [maps, setMaps] = useState(choices[0]?.items.slice(0, 1).map(({ value }) => value) ?? []);
  const [title, setTitle] = useState(run.summary?.species ?? "");
  const [width, setWidth] = useState("170");
  const [zones, setZones] = useState<string | null>(null);
  const [records, setRecords] = useState(false);
  const [hatching, setHatching] = useState(true);
  const located = study.project.can_see_locations;

  const query = new URLSearchParams([
    ...maps.map((map) => ["map", map]),
    ...Object.entries({ title, width_mm: width, records, hatching, ...(zones && { zones }) }).map(
      ([name, value]) => [name, String(value)],
    ),
  ]);
  const url = `/api/v1/runs/${run.id}/figure?${query.toString()}`;
  const dpi = Math.round((25.4 * PREVIEW_PIXELS) / Number(width));
  const [settled] = useDebouncedValue(`${url}&dpi=${dpi}`, 400);
  const preview = useQuery({
    queryKey: ["figure", settled],
    queryFn: ({ signal }) => pictureAt(settled, signal),
    staleTime: "static",
    placeholderData: keepPreviousData,
  });
  return (
    <Section title="Print map" hint="Choose several maps to get panels side by side.">
      <MultiSelect
        label="Maps"
        data={choices}
        value={maps}
        maxValues={MOST_PANELS}
        searchable
        onChange={setMaps}
      />
      <Group grow gap="xs">
        <TextInput
          label="Title"
          maxLength={200}
          value={title}
          onChange={({ target }) => setTitle(target.value)}
        />
        <Select
          label="Width"
          data={WIDTHS}
          value={width}
          allowDeselect={false}
          onChange={(chosen) => chosen && setWidth(chosen)}
        />
      </Group>
      {located && study.shapes.length > 0 && (
        <Select
          label="Outline zones"
          placeholder="None"
          clearable
          data={study.shapes.map(({ id, name }) => ({ value: id, label: name }))}
          value={zones}
          onChange={setZones}
        />
      )}
      <Group gap="lg">
        <Checkbox
          label="Mark extrapolated cells"
          checked={hatching}
          onChange={({ target }) => setHatching(target.checked)}
        />
        {located && (
          <Checkbox
            label="Show the records"
            checked={records}
            onChange={({ target }) => setRecords(target.checked)}
          />
        )}
      </Group>
      {preview.data ? (
        <Image
          src={preview.data}
          alt="The print map"
          bd="var(--line)"
          opacity={preview.isFetching ? 0.5 : 1}
          aria-busy={preview.isFetching}
        />
      ) : (
        <Waiting error={preview.error} />
      )}
      <Group grow gap="xs">
        {["png", "svg", "pdf"].map((format) => (
          <Button
            key={format}
            component="a"
            href={`${url}&format=${format}`}
            download
            variant="default"
            leftSection={<IconDownload size={16} />}
          >
            {format.toUpperCase()}
          </Button>
        ))}
      </Group>
    </Section>
  );
}
