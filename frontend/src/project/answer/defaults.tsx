import { Anchor, Select, Text } from "@mantine/core";
import { Link } from "react-router";
import { Trouble } from "../../components/blocks";
import { Explained } from "../../glossary/Explained";
import { counted } from "../../lib/format";
import { useCatalogue } from "../data/PublishedLayers";
import type { PartProps } from "./useAnswer";

const TERRITORIES = "territories";

/** Says which layers will be used, with the licence of any that are fetched. */
export function LayersPart({ study, answer: { fetchesLayers, offer, chosenArea } }: PartProps) {
  const { dataset, usedLayers, project } = study;
  const catalogue = useCatalogue() ?? [];
  // Until the records are here, nobody knows whether they lie on land or at sea.
  const likely = offer.data ? [offer.data.order.collection] : ["worldclim", "bio-oracle"];
  const [first, second] = likely.map((id) => catalogue.find((one) => one.id === id));
  const said = !fetchesLayers
    ? dataset?.info?.x_column === null
      ? "The records have no coordinates, so the model learns from the table's own columns, and there is no map."
      : `Your ${counted(usedLayers.length, "layer")}.`
    : usedLayers.length
      ? "Your layers do not cover this area, so they are fetched again. Earlier maps keep theirs."
      : first &&
        `Layers from ${first.label} are fetched for you, which can take some minutes the first time. ` +
          `${first.help} ${first.licence}` +
          (second ? ` A species of the sea gets those of ${second.label}.` : "");
  return (
    <>
      <Text size="sm">
        <Explained>{said ?? ""}</Explained>{" "}
        <Anchor component={Link} to={`/projects/${project.id}/data`} underline="always" inherit>
          Choose others
        </Anchor>
      </Text>
      <Trouble error={fetchesLayers && !chosenArea.error && offer.error} />
    </>
  );
}

export function ZonesPart({ study, answer: { zoneFiles, zones, chosenArea } }: PartProps) {
  if (!zoneFiles.length) {
    return (
      <Text size="sm">
        <Explained>
          You get the km² in each country, or in each province of a chosen country. For zones of
          your own, drop their file above.
        </Explained>
      </Text>
    );
  }
  const elsewhere = (id: string) => !!chosenArea.data?.zones_elsewhere.includes(id);
  return (
    <Select
      description={
        zoneFiles.every(({ id }) => elsewhere(id)) && "Your own zones lie outside this area."
      }
      aria-label="Zones to count the km² in"
      allowDeselect={false}
      data={[
        ...zoneFiles.map(({ id, name, rows }) => ({
          value: id,
          label: `${name} (${elsewhere(id) ? "outside this area" : counted(rows, "shape")})`,
          disabled: elsewhere(id),
        })),
        { value: TERRITORIES, label: "Countries or provinces" },
      ]}
      value={zones?.id ?? TERRITORIES}
      onChange={(id) => study.change({ zonesId: id === TERRITORIES ? null : id })}
    />
  );
}
