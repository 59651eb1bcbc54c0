import { Button, Group, NumberInput, TextInput } from "@mantine/core";
import { useState } from "react";
import { http, unwrap } from "../../api/client";
import { Section, Trouble } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { useQueue } from "../analyses/useStart";
import type { Study } from "../useStudy";
import { CostChoice, DoubtChoices, EVERYTHING, PolygonsChoice } from "./choices";

interface Props {
  study: Study;
  batchId: string;
  onStarted: (id: string) => void;
}

export function RichnessForm({ study, batchId, onStarted }: Props) {
  const [doubts, setDoubts] = useState(EVERYTHING);
  const [zones, setZones] = useState<string | null>(null);
  const [column, setColumn] = useState("");
  const params = { path: { batch_id: batchId } };
  const asked = { ...doubts, zones_id: zones, zone_column: (zones && column) || null };
  const start = useQueue(
    (body: typeof asked) =>
      unwrap(http.POST("/api/v1/batches/{batch_id}/richness", { params, body })),
    onStarted,
  );
  return (
    <Section title="Map richness" hint="How many species each place suits, and how rare they are.">
      <PolygonsChoice
        study={study}
        label="Zones"
        description="Each gets a watch list of its species."
        placeholder="None"
        value={zones}
        onChange={setZones}
      />
      {zones && (
        <TextInput
          label="Column that names the zones"
          placeholder="Found automatically"
          value={column}
          onChange={({ target }) => setColumn(target.value)}
        />
      )}
      <DoubtChoices use="estimating range" value={doubts} onChange={setDoubts} />
      <Trouble error={start.error} />
      <Button loading={start.isPending} onClick={() => start.mutate(asked)}>
        Map richness
      </Button>
    </Section>
  );
}

type Typed = number | string;
/** An empty field takes the default. */
const number = (typed: Typed, per = 1) => (typed === "" ? undefined : Number(typed) / per);

export function PrioritiesForm({ study, batchId, onStarted }: Props) {
  const [doubts, setDoubts] = useState(EVERYTHING);
  const [cost, setCost] = useState<string | null>(null);
  const [locked, setLocked] = useState<string | null>(null);
  const [target, setTarget] = useState<Typed>(30);
  const [seconds, setSeconds] = useState<Typed>(60);
  const [gap, setGap] = useState<Typed>(0.5);
  const [units, setUnits] = useState<Typed>(5000);
  const params = { path: { batch_id: batchId } };
  const asked = {
    ...doubts,
    target: number(target, 100),
    seconds: number(seconds),
    gap: number(gap, 100),
    most_units: number(units),
    cost_layer_id: cost,
    locked_in_id: locked,
  };
  const start = useQueue(
    (body: typeof asked) =>
      unwrap(http.POST("/api/v1/batches/{batch_id}/priorities", { params, body })),
    onStarted,
  );
  const solver = (
    <Group gap="xs" grow>
      <NumberInput
        label="Time limit"
        suffix=" s"
        min={1}
        max={3600}
        value={seconds}
        onChange={setSeconds}
      />
      <NumberInput label="Allowed gap" suffix="%" min={0} max={100} value={gap} onChange={setGap} />
      <NumberInput
        label="Most units"
        min={4}
        max={50_000}
        allowDecimal={false}
        value={units}
        onChange={setUnits}
      />
    </Group>
  );
  return (
    <Section
      title="Find priorities"
      hint="The cheapest ground that holds a share of every species' range."
    >
      <NumberInput
        label="Target"
        description="The share of each range to hold."
        suffix="%"
        min={0.1}
        max={100}
        step={5}
        value={target}
        onChange={setTarget}
      />
      <CostChoice
        study={study}
        label="Cost"
        description="A layer of cost per km², such as the price of land."
        placeholder="The same everywhere"
        value={cost}
        onChange={setCost}
      />
      <PolygonsChoice
        study={study}
        label="Locked in"
        description="Protected areas, which count at no cost."
        placeholder="None"
        value={locked}
        onChange={setLocked}
      />
      <DoubtChoices use="choosing sites" value={doubts} onChange={setDoubts} />
      <Folds sections={{ Solver: solver }} />
      <Trouble error={start.error} />
      <Button loading={start.isPending} onClick={() => start.mutate(asked)}>
        Find priorities
      </Button>
    </Section>
  );
}
