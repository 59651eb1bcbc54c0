import { Button } from "@mantine/core";
import { useEffect, useRef, useState } from "react";
import type { VisualizationSpec } from "vega-embed";
import type { Schemas } from "../../api/client";
import { Section } from "../../components/blocks";
import { DataTable } from "./DataTable";

type Chart = Schemas["Chart"];

const CONFIG = {
  font: "system-ui, sans-serif",
  view: { stroke: null },
  axis: {
    labelFontSize: 12,
    titleFontSize: 12,
    titleFontWeight: 400,
    gridColor: "#eceff1",
    labelLimit: 130,
  },
  legend: { labelFontSize: 12 },
} as const;

async function draw(element: HTMLElement, { vega_lite, rows }: Chart) {
  const { default: embed } = await import("vega-embed");
  const spec = { ...vega_lite, width: "container", data: { values: structuredClone(rows) } };
  // The interpreter, since the page's security policy forbids generated code.
  return embed(element, spec as VisualizationSpec, {
    actions: false,
    renderer: "svg",
    ast: true,
    config: CONFIG,
  });
}

function Drawing({ chart }: { chart: Chart }) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const drawn = draw(element.current as HTMLDivElement, chart);
    return () => void drawn.then((result) => result.finalize());
  }, [chart]);
  return <div ref={element} style={{ width: "100%" }} />;
}

export function ChartView({ chart }: { chart: Chart }) {
  const [numbers, setNumbers] = useState(false);
  return (
    <Section title={chart.title} hint={chart.caption || undefined}>
      {numbers ? <DataTable name={chart.title} rows={chart.rows} /> : <Drawing chart={chart} />}
      <Button
        variant="subtle"
        size="compact-xs"
        w="fit-content"
        onClick={() => setNumbers(!numbers)}
      >
        {numbers ? "Show the chart" : "Show the numbers"}
      </Button>
    </Section>
  );
}
