import { api } from "../../api/client";

/** The part of JSON Schema that the spec uses. */
export interface Field {
  title?: string;
  description?: string;
  type?: string;
  default?: unknown;
  const?: unknown;
  minimum?: number;
  maximum?: number;
  properties?: Record<string, Field>;
  prefixItems?: Field[];
  items?: Field;
  additionalProperties?: Field;
  oneOf?: Field[];
  anyOf?: Field[];
  $ref?: string;
  $defs?: Record<string, Field>;
  "x-options"?: { value: string; label: string; help: string }[];
  "x-usual"?: unknown[] | null;
  "x-recipe"?: Record<string, unknown>[];
}

export function numberLimits({ type, minimum, maximum }: Field) {
  return { min: minimum, max: maximum, allowDecimal: type !== "integer", hideControls: true };
}

/** The learners or the steps, as options. `key` tells them apart. */
export function kindsOf(union: Field | undefined, key: string) {
  return (union?.oneOf ?? []).map((field) => ({
    value: String(field.properties?.[key]?.const),
    label: field.title ?? "",
    help: field.description,
    field,
  }));
}

/** With references followed, and "or null" left out. */
export function flatten(field: Field, definitions = field.$defs ?? {}): Field {
  const { $ref, anyOf, ...own } = field;
  const inner = $ref ? definitions[$ref.split("/").at(-1) ?? ""] : anyOf?.[0];
  if (inner) return { ...flatten(inner, definitions), ...own, title: own.title ?? inner.title };
  const next = (child: Field) => flatten(child, definitions);
  const properties = Object.entries(own.properties ?? {}).map(([name, child]) => [
    name,
    next(child),
  ]);
  return {
    ...own,
    properties: Object.fromEntries(properties),
    items: own.items && next(own.items),
    oneOf: own.oneOf?.map(next),
  };
}

/** Whether a setting, or any part of it, departs from its default. */
export function differs(value: unknown, usual: unknown): boolean {
  if (value === undefined || value === null) return false;
  if (typeof value !== "object") return value !== usual;
  if (Array.isArray(value) && value.length !== [usual ?? []].flat().length) return true;
  const parts = (usual ?? {}) as Record<string, unknown>;
  return Object.entries(value).some(([name, part]) => differs(part, parts[name]));
}

const select = (schema: unknown) => flatten(schema as Field);

export function useSpecSchema() {
  return api.useQuery("get", "/api/v1/spec-schema", {}, { staleTime: "static", select }).data;
}
