import { Button, NumberInput, Select, SimpleGrid, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { TextSetting } from "../../components/TextSetting";
import { useSpecSchema } from "../model/specSchema";
import type { Study } from "../useStudy";
import type { Spec } from "./draft";

type Area = NonNullable<NonNullable<Spec["area"]>["training"]>;
type Kind = NonNullable<Area["kind"]>;
const SIDES = ["West", "South", "East", "North"];
const NEED_MORE: Kind[] = ["place", "box", "polygon", "file"];

interface Props {
  study: Study;
  which: "training" | "map";
  label: string;
  /** What it has come to. */
  result?: string | null;
}

export function AreaChoice({ study, which, label, result }: Props) {
  const options =
    useSpecSchema()?.properties?.area?.properties?.[which]?.properties?.kind?.["x-options"] ?? [];
  const area = study.section("area")[which] ?? {};
  // A kind that still lacks its name, box or file waits here.
  const [pending, setPending] = useState<Kind | null>(null);
  const kind = pending ?? area.kind ?? "auto";
  const [box, setBox] = useState<(number | string)[]>(area.box ?? ["", "", "", ""]);
  const set = (changed: Area) => {
    study.set("area", { [which]: changed });
    setPending(null);
  };
  function choose(chosen: Kind) {
    study.draw(chosen === "polygon" ? which : null);
    if (chosen === "polygon") setPending(null);
    else if (NEED_MORE.includes(chosen)) setPending(chosen);
    else set({ kind: chosen });
  }
  function setSide(index: number, side: number | string) {
    const sides = box.with(index, side);
    setBox(sides);
    if (sides.every((one) => typeof one === "number")) set({ kind, box: sides });
  }
  return (
    <Stack gap={6}>
      <Select
        label={label}
        allowDeselect={false}
        maxDropdownHeight={320}
        data={options.filter(({ value }) => which === "map" || value !== "training")}
        value={study.drawing === which ? "polygon" : kind}
        onChange={(chosen) => choose(chosen as Kind)}
      />
      {(kind === "buffer" || kind === "hull") && (
        <NumberInput
          key={kind}
          aria-label={`${label}: distance`}
          suffix=" km"
          placeholder="Distance in km, to suit the spread"
          min={0}
          hideControls
          defaultValue={area.km ?? ""}
          onChange={(km) => set({ kind, km: Number(km) || null })}
        />
      )}
      {kind === "place" && (
        <TextSetting
          aria-label={`${label}: name`}
          placeholder="Such as Peru, or Jujuy, Argentina"
          value={pending ? null : area.place}
          onChange={(place) => place && set({ kind, place })}
        />
      )}
      {kind === "box" && (
        <SimpleGrid cols={4} spacing={6}>
          {SIDES.map((side, index) => (
            <NumberInput
              key={side}
              size="xs"
              label={side}
              hideControls
              value={box[index]}
              onChange={(value) => setSide(index, value)}
            />
          ))}
        </SimpleGrid>
      )}
      {kind === "polygon" && (
        <Button size="xs" variant="default" onClick={() => study.draw(which)}>
          Draw it again
        </Button>
      )}
      {kind === "file" && (
        <SimpleGrid cols={2} spacing={6}>
          <Select
            aria-label={`${label}: file`}
            placeholder={study.shapes.length ? "File" : "Upload one under Files"}
            data={study.shapes.map(({ id, name }) => ({ value: id, label: name }))}
            value={area.source ?? null}
            onChange={(source) => source && set({ kind, source })}
          />
          <TextSetting
            aria-label={`${label}: shape`}
            placeholder="All shapes, or one's name"
            disabled={!area.source}
            value={pending ? null : area.place}
            onChange={(place) => set({ ...area, place })}
          />
        </SimpleGrid>
      )}
      {result && (
        <Text size="xs" c="dimmed">
          Now {result}.
        </Text>
      )}
    </Stack>
  );
}
