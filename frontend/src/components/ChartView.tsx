import "./charts.css";

import { Button, Text } from "@mantine/core";
import { useIntersection } from "@mantine/hooks";
import { useEffect, useRef, useState } from "react";
import type { VisualizationSpec } from "vega-embed";
import type { Schemas } from "../api/client";
import { withoutFlags } from "../api/problems";
import { FONTS } from "../theme";
import { Section } from "./blocks";
import { DataTable } from "./DataTable";

type Chart = Schemas["Chart"];

// The style sheet colours it, so that a change of theme needs no new drawing.
const CONFIG = {
  aria: false,
  background: "transparent",
  text: { color: "currentColor" },
  font: FONTS.join(),
  view: { stroke: null },
  axis: {
    labelFontSize: 12,
    titleFontSize: 12,
    titleFontWeight: 400,
    labelLimit: 130,
  },
  axisQuantitative: { tickCount: 5, labelSeparation: 6 },
  legend: { labelFontSize: 12 },
} as const;

async function draw(element: HTMLElement, { vega_lite, rows, title }: Chart) {
  const { default: embed } = await import("vega-embed");
  const spec = { ...vega_lite, width: "container", data: { values: structuredClone(rows) } };
  // The interpreter, since the page's security policy forbids generated code.
  const drawn = await embed(element, spec as VisualizationSpec, {
    actions: false,
    renderer: "svg",
    ast: true,
    config: CONFIG,
  });
  // One picture to a screen reader, which gets the numbers as a table instead.
  for (const name of ["role", "aria-roledescription", "aria-label"]) element.removeAttribute(name);
  element.querySelector("svg")?.setAttribute("role", "img");
  element.querySelector("svg")?.setAttribute("aria-label", `Chart: ${title}`);
  element.querySelector("svg > g")?.setAttribute("aria-hidden", "true");
  return drawn;
}

function Drawing({ chart }: { chart: Chart }) {
  const element = useRef<HTMLDivElement>(null);
  const [failed, setFailed] = useState(false);
  useEffect(() => {
    // Each drawing has its own element, so that a slow one cannot overwrite the next.
    const own = Object.assign(document.createElement("div"), { style: "width: 100%" });
    element.current?.replaceChildren(own);
    const drawn = draw(own, chart).catch((error: unknown) => {
      console.error(error);
      setFailed(true);
    });
    return () => void drawn.then((result) => result?.finalize());
  }, [chart]);
  if (failed)
    return (
      <Text size="sm">This chart could not be drawn. Reload the page, or show its numbers.</Text>
    );
  return <div ref={element} style={{ width: "100%" }} />;
}

interface Props {
  chart: Chart;
  /** Room to keep for it. If given, it is drawn only once it is scrolled to. */
  lazyHeight?: number;
}

/** A chart, or its numbers. */
export function Figure({ chart, lazyHeight }: Props) {
  const [numbers, setNumbers] = useState(false);
  const [seen, setSeen] = useState(!lazyHeight);
  const { ref, entry } = useIntersection();
  if (entry?.isIntersecting && !seen) setSeen(true);
  return (
    <div>
      <div ref={ref} style={{ minHeight: lazyHeight }}>
        {numbers ? (
          <DataTable name={chart.title} rows={chart.rows} />
        ) : (
          seen && <Drawing chart={chart} />
        )}
      </div>
      <Button variant="subtle" size="compact-xs" onClick={() => setNumbers(!numbers)}>
        {numbers ? "Show the chart" : "Show the numbers"}
      </Button>
    </div>
  );
}

export function ChartView(props: Props) {
  return (
    <Section title={props.chart.title} hint={withoutFlags(props.chart.caption) || undefined}>
      <Figure {...props} />
    </Section>
  );
}
