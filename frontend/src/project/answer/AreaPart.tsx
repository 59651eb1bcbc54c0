import { Select } from "@mantine/core";
import { useState } from "react";
import { api } from "../../api/client";
import { byName } from "../../lib/format";
import type { PartProps } from "./useAnswer";

const [AUTO, DRAW, OTHER] = ["auto", "polygon", "other"];
const [FILE, PLACE] = ["file:", "place:"];

/** Where to map. The model still learns from around all the records. */
export function AreaPart({ study, answer }: PartProps) {
  const [typed, setTyped] = useState("");
  const countries = api.useQuery("get", "/api/v1/countries", {}, { staleTime: "static" }).data;
  const { kind = AUTO, place, source } = study.section("area").map ?? {};
  const simple = { place: PLACE + place, file: !place && FILE + source, auto: AUTO, polygon: DRAW };
  const value = study.drawing === "map" ? DRAW : simple[kind as keyof typeof simple] || OTHER;
  const places = new Set([...(countries ?? []), ...(kind === "place" && place ? [place] : [])]);
  const options = [
    { value: AUTO, label: "Around the records" },
    ...answer.zoneFiles.map(({ id, name }) => ({ value: FILE + id, label: `Within ${name}` })),
    { value: DRAW, label: "Drawn on the map" },
    ...(value === OTHER ? [{ value, label: "As set under Data" }] : []),
    ...[...places].sort(byName).map((name) => ({ value: PLACE + name, label: name })),
  ];
  const name = typed.trim();
  if (name && !options.some(({ label }) => label.toLowerCase().includes(name.toLowerCase())))
    options.push({ value: PLACE + name, label: name });

  function choose(chosen: string) {
    study.draw(chosen === DRAW ? "map" : null);
    if (chosen === AUTO) study.set("area", { map: undefined });
    else if (chosen.startsWith(FILE))
      study.set("area", { map: { kind: "file", source: chosen.slice(FILE.length) } });
    else if (chosen.startsWith(PLACE))
      study.set("area", { map: { kind: "place", place: chosen.slice(PLACE.length) } });
  }
  return (
    <Select
      aria-label="Area to map"
      description="Type a country or a province, or choose from the list."
      searchable
      selectFirstOptionOnChange
      allowDeselect={false}
      data={options}
      value={value}
      onSearchChange={setTyped}
      onFocus={({ target }) => target.select()}
      onOptionSubmit={choose}
    />
  );
}
