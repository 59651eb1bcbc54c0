import { Paper } from "@mantine/core";
import { IconArrowsHorizontal } from "@tabler/icons-react";
import type { KeyboardEvent, PointerEvent } from "react";

const STEPS: Record<string, number> = {
  ArrowLeft: -2,
  ArrowDown: -2,
  ArrowRight: 2,
  ArrowUp: 2,
  PageDown: -10,
  PageUp: 10,
  Home: -100,
  End: 100,
};

interface Props {
  labels: [string, string];
  /** In % of the map's width. */
  value: number;
  onChange: (value: number) => void;
}

/** The line between two maps. */
export function SwipeHandle({ labels: [left, right], value, onChange }: Props) {
  const move = (to: number) => onChange(Math.min(100, Math.max(0, to)));
  function drag({ currentTarget, pointerId, clientX }: PointerEvent<HTMLElement>) {
    const map = currentTarget.closest(".map")?.getBoundingClientRect();
    if (map && currentTarget.hasPointerCapture(pointerId))
      move((100 * (clientX - map.left)) / map.width);
  }
  function step(event: KeyboardEvent) {
    const by = STEPS[event.key];
    if (!by) return;
    event.preventDefault();
    move(value + by);
  }
  return (
    <div className="swipe" style={{ left: `${value}%` }}>
      <Paper className="swipe-label" shadow="sm" right={10}>
        {left}
      </Paper>
      <Paper className="swipe-label" shadow="sm" left={10}>
        {right}
      </Paper>
      <div
        className="swipe-handle mantine-focus-auto"
        role="slider"
        tabIndex={0}
        aria-label={`Swipe between ${left} and ${right}`}
        aria-valuemin={0}
        aria-valuemax={100}
        aria-valuenow={Math.round(value)}
        onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
        onPointerMove={drag}
        onKeyDown={step}
      >
        <IconArrowsHorizontal size={20} />
      </div>
    </div>
  );
}
