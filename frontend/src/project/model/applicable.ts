import { REFUSED_SCHEMES } from "../data/sourceChoices";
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
const withField: Condition = (chosen) => chosen("field") === "true";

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
  spatial: {
    width_km: (chosen) => chosen("term") === "autocovariate",
    resolution_km: (chosen) => chosen("term") === "field",
  },
  integration: {
    range_km: withField,
    range_chance: withField,
    sd: withField,
    sd_chance: withField,
    resolution_km: withField,
  },
  tuning: { levels: (chosen) => chosen("search") === "grid" },
  threshold: { value: (chosen) => ["sensitivity", "cost", "fixed"].includes(chosen("rule")) },
};

export function applicable(section: string, { properties = {} }: Field, value: Settings) {
  const chosen = (name: string) => String(value[name] ?? properties[name]?.default);
  return Object.keys(properties).filter((name) => CONDITIONS[section]?.[name]?.(chosen) ?? true);
}

/** A section in which one setting offers only some of its options. */
export function withOptions(
  section: Field,
  name: string,
  offered: (value: string) => boolean,
): Field {
  const setting = section.properties?.[name];
  const options = setting?.["x-options"]?.filter(({ value }) => offered(value));
  return {
    ...section,
    properties: { ...section.properties, [name]: { ...setting, "x-options": options } },
  };
}

/** The form's fields, less what an integrated model refuses or takes from the Data step. */
export function whenIntegrated(fields: Record<string, Field>): Record<string, Field> {
  const without = (field: Field | undefined, ...names: string[]) => ({
    ...field,
    properties: Object.fromEntries(
      Object.entries(field?.properties ?? {}).filter(([name]) => !names.includes(name)),
    ),
  });
  const validation = withOptions(
    without(fields.validation, "null_models"),
    "scheme",
    (scheme) => !REFUSED_SCHEMES.includes(scheme),
  );
  return {
    ...fields,
    validation,
    integration: without(fields.integration, "integrate", "sources"),
  };
}

/** A setting that is hidden must not go on acting. */
export function withoutInapplicable(section: string, field: Field, value: Settings): Settings {
  const names = applicable(section, field, value);
  return Object.fromEntries(Object.entries(value).filter(([name]) => names.includes(name)));
}
