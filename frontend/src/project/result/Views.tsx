import {
  Button,
  Group,
  NumberInput,
  RangeSlider,
  SegmentedControl,
  Stack,
  Title,
} from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { Waiting } from "../../components/blocks";
import { useView } from "../../lib/useSearchParam";
import { ClassTable } from "./ClassTable";
import { ThresholdSlider } from "./ThresholdSlider";
import { kindOf, useClasses, useGradeCuts, type Kind } from "./useClasses";
import { useCut } from "./useCut";

type Run = Schemas["RunRead"];

const STEP = 0.001;
const VIEWS = [
  { value: "continuous", label: "Continuous" },
  { value: "protect", label: "Protect or not" },
  { value: "grades", label: "High, medium, low" },
];

export function ViewChoice(props: { kind?: Kind; onChange: (kind?: Kind) => void }) {
  return (
    <SegmentedControl
      aria-label="View of the result"
      size="xs"
      color="forest"
      fullWidth
      data={VIEWS}
      value={props.kind ?? "continuous"}
      onChange={(value) => props.onChange(kindOf(value))}
    />
  );
}

/** Rounded as the table shows them, but at least a step apart. */
function inSteps([medium = 0, high = 1]: number[]) {
  return [Math.min(medium, high - STEP), high].map((cut) => Number(cut.toFixed(3)));
}

function CutOffs({ run, view }: { run: Run; view: Schemas["ViewRead"] }) {
  const [stored, store] = useGradeCuts(run);
  const [typed, setTyped] = useState<(number | string)[]>();
  const storeSoon = useDebouncedCallback(store, 250);
  const [medium = 0, high = 1] = typed ?? stored ?? inSteps(view.cuts);
  const rising = (a: number | string, b: number | string) =>
    a !== "" && Number(a) < Number(b) && Number(b) <= 1;
  function move(...to: [number | string, number | string]) {
    setTyped(to);
    if (rising(...to)) storeSoon(to.map((cut) => Number(Number(cut).toFixed(3))));
  }
  function reset() {
    setTyped(undefined);
    storeSoon(undefined);
  }
  const field = { size: "xs", min: 0, max: 1, step: 0.01, decimalScale: 3 } as const;
  return (
    <>
      <RangeSlider
        min={0}
        max={1}
        step={STEP}
        minRange={STEP}
        label={null}
        thumbFromLabel="Where medium begins"
        thumbToLabel="Where high begins"
        value={[Number(medium), Number(high)]}
        onChange={(to) => move(...to)}
      />
      <Group gap="xs" grow align="start" wrap="nowrap">
        <NumberInput
          {...field}
          label="Medium from"
          value={medium}
          onChange={(to) => move(to, high)}
        />
        <NumberInput
          {...field}
          label="High from"
          value={high}
          error={!rising(medium, high) && "Above medium, up to 1"}
          onChange={(to) => move(medium, to)}
        />
        <Button size="xs" mt={25} variant="default" disabled={!typed && !stored} onClick={reset}>
          Defaults
        </Button>
      </Group>
    </>
  );
}

/** A result as it is, as protect / don't protect, or as high / medium / low. */
export function Views({ run, detailed }: { run: Run; detailed: boolean }) {
  const [, change] = useView();
  const { kind, cuts, classes, error } = useClasses(run);
  const file = `/api/v1/runs/${run.id}/views/${kind}/classes.tif${cuts ? `?cuts=${cuts}` : ""}`;
  // While a threshold is being tried, the default map is the range.
  const continuous = useCut(run)[0] === undefined ? "" : run.maps[0]?.name;
  const slider = kind ? kind === "protect" : detailed || !run.maps.length;
  return (
    <Stack component="section" aria-label="Views" gap="sm">
      <Title order={3} size="h5">
        Three views of the map
      </Title>
      <ViewChoice
        kind={kind}
        onChange={(to) => change({ map: to ?? continuous ?? "", three: "" })}
      />
      {kind && (classes ? <ClassTable view={classes} /> : <Waiting error={error} />)}
      {kind === "grades" && classes && <CutOffs run={run} view={classes} />}
      {slider && <ThresholdSlider run={run} alone={!kind} />}
      {classes && run.files.some(({ name }) => name.endsWith("suitability.tif")) && (
        <Button size="xs" variant="light" component="a" download href={file}>
          Download these classes as GeoTIFF
        </Button>
      )}
    </Stack>
  );
}
