import {
  Button,
  Modal,
  MultiSelect,
  Paper,
  Select,
  SimpleGrid,
  Stack,
  Switch,
  Text,
} from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, http, unwrap, type Schemas } from "../../api/client";
import { Trouble } from "../../components/blocks";
import { counted, rounded } from "../../lib/format";
import type { Study } from "../useStudy";

type Order = Schemas["LayerOrder"];
const KM_PER_DEGREE = 111;
const DEPTHS: Record<string, string> = {
  depthsurf: "Surface",
  depthmean: "Bottom, mean depth",
  depthmax: "Bottom, greatest depth",
};

export const useCatalogue = () =>
  api.useQuery("get", "/api/v1/layer-catalogue", {}, { staleTime: "static" }).data;
const cellSize = (degrees = 0) => `${Number((degrees * KM_PER_DEGREE).toPrecision(2))} km`;

const offerBody = (study: Study, order?: Order) => ({
  order,
  dataset_id: study.dataset?.id,
  spec: { area: study.section("area"), cleaning: study.section("cleaning") },
});

/** What would be fetched. Without an order, what suits the records. */
export function useLayerOffer(study: Study, order?: Order, enabled = true) {
  const [params, body] = [{ path: { project_id: study.project.id } }, offerBody(study, order)];
  return useQuery({
    queryKey: ["offer", params, body, study.dataset?.options],
    queryFn: () =>
      unwrap(http.POST("/api/v1/projects/{project_id}/layer-offers", { params, body })),
    enabled,
    staleTime: "static",
  });
}

/** The offer with its licence, and the button that fetches it. */
function Offer({ study, order, onDone }: { study: Study; order?: Order; onDone?: () => void }) {
  const [params, body] = [{ path: { project_id: study.project.id } }, offerBody(study, order)];
  const { data: offer, error } = useLayerOffer(study, order);
  const fetch = api.useMutation("post", "/api/v1/projects/{project_id}/layer-imports", {
    onSuccess: onDone,
  });
  const collection = useCatalogue()?.find(({ id }) => id === offer?.order.collection);
  if (!offer || !collection) return <Trouble error={error} />;
  return (
    <Stack gap={6} align="start">
      <Text size="sm">
        <b>{offer.label}</b>: {counted(offer.order.variables?.length ?? 0, "layer")} of{" "}
        {rounded(offer.cells)} cells, each about{" "}
        {cellSize(collection.resolutions[offer.order.resolution ?? ""])} wide. {collection.help}
      </Text>
      <Text size="xs" c="dimmed">
        <b>Licence.</b> {offer.licence}
      </Text>
      <Button size="xs" loading={fetch.isPending} onClick={() => fetch.mutate({ params, body })}>
        Get these layers
      </Button>
    </Stack>
  );
}

export function LayerOffer({ study }: { study: Study }) {
  return (
    <Paper bg="forest.0" p="sm" aria-label="Suggested layers" role="group">
      <Offer study={study} />
    </Paper>
  );
}

function OrderForm({ study, onDone }: { study: Study; onDone: () => void }) {
  const catalogue = useCatalogue() ?? [];
  const [order, setOrder] = useState<Order>({ collection: "worldclim" });
  const collection = catalogue.find(({ id }) => id === order.collection);
  if (!collection) return null;
  const { models = [], pathways = [], periods = [], depths = [] } = collection;
  const choice = (name: "resolution" | "depth" | "model" | "pathway" | "period") => ({
    value: order[name] ?? null,
    allowDeselect: name === "resolution",
    onChange: (value: string | null) => setOrder({ ...order, [name]: value }),
  });
  const future = (on: boolean) =>
    setOrder({
      ...order,
      model: on ? models[0] : null,
      pathway: on ? pathways[1] : null,
      period: on ? periods[1] : null,
    });
  return (
    <Stack gap="sm">
      <SimpleGrid cols={2} spacing="xs">
        <Select
          label="Collection"
          allowDeselect={false}
          data={catalogue.map(({ id, label }) => ({ value: id, label }))}
          value={order.collection}
          onChange={(id) => setOrder({ collection: id as Order["collection"] })}
        />
        <Select
          label="Cell size"
          placeholder="To suit the area"
          data={Object.entries(collection.resolutions).map(([value, degrees]) => ({
            value,
            label: cellSize(degrees),
          }))}
          {...choice("resolution")}
        />
      </SimpleGrid>
      <MultiSelect
        label="Variables"
        placeholder={
          order.variables ? undefined : `The usual ${collection.default_variables.length}`
        }
        searchable
        data={Object.entries(collection.variables).map(([value, label]) => ({
          value,
          label: `${label} (${value})`,
        }))}
        value={order.variables ?? []}
        onChange={(names) => setOrder({ ...order, variables: names.length ? names : null })}
      />
      {depths.length > 0 && (
        <Select
          label="Depth"
          placeholder="Surface"
          data={depths.map((value) => ({ value, label: DEPTHS[value] ?? value }))}
          {...choice("depth")}
        />
      )}
      {periods.length > 0 && (
        <Switch
          label="A future, kept apart as a scenario"
          checked={!!order.period}
          onChange={({ target }) => future(target.checked)}
        />
      )}
      {order.period && (
        <SimpleGrid cols={models.length ? 3 : 2} spacing="xs">
          {models.length > 0 && <Select label="Climate model" data={models} {...choice("model")} />}
          <Select label="Pathway" data={pathways} {...choice("pathway")} />
          <Select label="Period" data={periods} {...choice("period")} />
        </SimpleGrid>
      )}
      <Paper bg="forest.0" p="sm">
        <Offer study={study} order={order} onDone={onDone} />
      </Paper>
    </Stack>
  );
}

export function PublishedLayers({ study }: { study: Study }) {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <Button variant="default" size="xs" onClick={open}>
        Published layers…
      </Button>
      <Modal
        opened={opened}
        onClose={close}
        title="Published layers"
        size="lg"
        closeButtonProps={{ "aria-label": "Close" }}
      >
        <OrderForm study={study} onDone={close} />
      </Modal>
    </>
  );
}
