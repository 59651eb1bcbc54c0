import type { Settings } from "../useStudy";
import type { Field } from "./specSchema";

type Condition = (chosen: (name: string) => string) => boolean;

const tiled: Condition = (chosen) =>
  chosen("scheme") === "blocks" || chosen("holdout") === "blocks";
const byBlocks: Condition = (chosen) => chosen("scheme") === "blocks";
const drawn: Condition = (chosen) =>
  !["time", "forward", "leave_one_out", "nndm"].includes(chosen("scheme"));
const anyHoldout: Condition = (chosen) => drawn(chosen) && chosen("scheme") !== "group";
const ranks: Condition = (chosen) =>
  ["information_gain", "forward", "backward"].includes(chosen("method"));

/** Settings that only some choices have a use for. */
const CONDITIONS: Record<string, Record<string, Condition>> = {
  validation: {
    holdout: anyHoldout,
    repeats: drawn,
    test_share: (chosen) => anyHoldout(chosen) && chosen("holdout") !== "nested",
    test_folds: (chosen) => ["auto", "nested"].includes(chosen("holdout")),
    block_km: tiled,
    shape: tiled,
    assignment: byBlocks,
    balance: byBlocks,
    group_column: (chosen) => chosen("scheme") === "group",
  },
  selection: {
    forced: (chosen) => chosen("method") !== "none",
    limit: (chosen) => ["vif", "select07"].includes(chosen("method")),
    over: (chosen) => chosen("method") === "vif",
    count: ranks,
    min_gain: ranks,
  },
  tuning: { levels: (chosen) => chosen("search") === "grid" },
  threshold: { value: (chosen) => ["sensitivity", "cost", "fixed"].includes(chosen("rule")) },
};

export function applicable(section: string, { properties = {} }: Field, value: Settings) {
  const chosen = (name: string) => String(value[name] ?? properties[name]?.default);
  return Object.keys(properties).filter((name) => CONDITIONS[section]?.[name]?.(chosen) ?? true);
}

/** A setting that is hidden must not go on acting. */
export function withoutInapplicable(section: string, field: Field, value: Settings): Settings {
  const names = applicable(section, field, value);
  return Object.fromEntries(Object.entries(value).filter(([name]) => names.includes(name)));
}
