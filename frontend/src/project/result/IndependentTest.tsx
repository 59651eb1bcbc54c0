import { Button, Select, Text } from "@mantine/core";
import { useState } from "react";
import { api, type Schemas } from "../../api/client";
import { withoutFlags } from "../../api/problems";
import { Section } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { counted } from "../../lib/format";
import type { Study } from "../useStudy";
import { ChartView } from "../../components/ChartView";
import { ScoreTables } from "./ScoreTables";

export function IndependentTest({ study, run }: { study: Study; run: Schemas["RunRead"] }) {
  const [datasetId, setDataset] = useState<string | null>(null);
  const [shapeId, setShape] = useState<string | null>(null);
  const test = api.useMutation("post", "/api/v1/runs/{run_id}/evaluations");
  const options = (files: { id: string; name: string }[]) =>
    files.map(({ id, name }) => ({ value: id, label: name }));
  const spec = shapeId ? { area: { training: { kind: "file" as const, source: shapeId } } } : {};
  const found = test.data;
  return (
    <Section
      title="On other records"
      hint="Score this model, as it is, on records from another survey or region. Add them in the Data step."
    >
      <Select
        size="xs"
        label="Records to test on"
        data={options(study.datasets)}
        value={datasetId}
        onChange={(id) => (setDataset(id), test.reset())}
      />
      {study.shapes.length > 0 && (
        <Select
          size="xs"
          label="Only within"
          placeholder="Anywhere"
          data={options(study.shapes)}
          value={shapeId}
          onChange={(id) => (setShape(id), test.reset())}
        />
      )}
      <Button
        size="xs"
        variant="light"
        disabled={!datasetId}
        loading={test.isPending}
        onClick={() =>
          test.mutate({
            params: { path: { run_id: run.id } },
            body: { dataset_id: datasetId, spec },
          })
        }
      >
        Score the model
      </Button>
      {found && (
        <>
          <Text size="sm">
            On {counted(found.presences, "presence")} and {counted(found.zeros, "zero")}.{" "}
            {found.notes.map(withoutFlags).join(" ")}
          </Text>
          <ScoreTables scores={found.scores} />
          <Folds
            sections={{
              Curves: found.charts.map((chart) => <ChartView key={chart.id} chart={chart} />),
            }}
          />
        </>
      )}
    </Section>
  );
}
