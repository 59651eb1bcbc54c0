import { expect, test } from "vitest";
import { requestOf } from "../usePreview";
import type { Study } from "../useStudy";
import { forDataset, predictorsAmong, withoutDeletedFiles } from "./draft";

test("each file of records keeps its own cleaning", () => {
  const spec = { seed: 3, cleaning: { exclude_rows: [7] } };
  const other = forDataset({ datasetId: "frogs", layers: {}, spec }, "toads");
  expect(other.spec).toEqual({ seed: 3 });
  expect(forDataset(other, "frogs").spec).toEqual(spec);
});

test("only the choices that name a deleted file are undone", () => {
  const spec = {
    area: { training: { kind: "file", source: "park" }, map: { kind: "place", place: "Peru" } },
    sampling: { method: "own", source: "points", thin: "none" },
  };
  expect(withoutDeletedFiles(spec, [{ id: "park" }, { id: "points" }])).toEqual(spec);
  expect(withoutDeletedFiles(spec, [])).toEqual({
    area: { map: spec.area.map },
    sampling: { method: "random", source: null, thin: "none" },
  });
});

test("a run's helper layers are not ticked as predictors", () => {
  const layers = ["rain@2015", "water", "heat"].map((name, id) => ({ id: String(id), name }));
  expect(predictorsAmong(layers, ["0", "1"], ["rain"])).toEqual({ 0: true, 1: false, 2: false });
});

test.each([
  ["date", "auto", 30],
  ["date", "none", undefined],
  [null, "auto", undefined],
])("settings of time are sent only while they show: %s, %s", (date_column, thin, thin_days) => {
  const sampling = { thin, thin_days: 30 };
  const study = {
    dataset: { info: { x_column: "lon", date_column } },
    files: [],
    usedLayers: [{ id: "0", name: "rain" }],
    spec: { sampling, time: { mapped: "2015" } },
    section: () => sampling,
  } as unknown as Study;
  expect(requestOf(study).spec).toEqual({ sampling: { thin, thin_days } });
});
