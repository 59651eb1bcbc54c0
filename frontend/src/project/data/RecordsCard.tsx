import {
  Accordion,
  Alert,
  Anchor,
  Group,
  MultiSelect,
  Paper,
  Select,
  Stack,
  Text,
} from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { explain, withoutFlags } from "../../api/problems";
import { DeleteButton } from "../../components/blocks";
import { count, counted } from "../../lib/format";
import { useRecordPoints } from "../useRecordPoints";
import type { Study } from "../useStudy";
import { ColumnChoices, ResponseChoice } from "./ColumnChoices";
import { SpeciesChoice, ZerosChoice } from "./recordChoices";

function describe({ rows, info }: Schemas["DatasetRead"]): string {
  if (!info) return `${counted(rows, "row")}. Their locations are hidden from viewers.`;
  const parts = [`${counted(rows, "row")} read`];
  if (info.presences !== null) parts.push(counted(info.presences, "presence"));
  if (info.zeros) parts.push(counted(info.zeros, "zero"));
  if (!info.x_column) parts.push("no coordinates");
  const lost = Object.entries(info.left_out).map(([reason, rows]) => `${reason} (${count(rows)})`);
  return parts.join(" · ") + (lost.length ? `. Left out: ${lost.join(", ")}.` : "");
}

function TablePredictors({ study, info }: { study: Study; info: Schemas["RecordsInfo"] }) {
  const { spec } = study.draft;
  const chosen = (spec.predictors ?? {}) as Schemas["Predictors"];
  const set = (changes: Schemas["Predictors"]) =>
    study.change({ spec: { ...spec, predictors: { ...chosen, ...changes } } });
  const use = chosen.use ?? info.predictor_columns;
  return (
    <>
      <MultiSelect
        label="Predictor columns"
        description="Without layers, the model learns from these."
        data={info.columns}
        value={use}
        onChange={(use) => set({ use: use.length ? use : null })}
      />
      <MultiSelect
        label="Columns whose numbers are classes"
        placeholder="Recognised by name"
        data={use}
        value={chosen.categorical ?? []}
        onChange={(names) => set({ categorical: names.length ? names : null })}
      />
    </>
  );
}

export function RecordsCard({ study, dataset }: { study: Study; dataset: Schemas["DatasetRead"] }) {
  const { info } = dataset;
  const choices = { dataset, editable: study.project.can_edit };
  const undrawn = useRecordPoints(study).error;
  const remove = api.useMutation("delete", "/api/v1/datasets/{dataset_id}");
  const fromTable =
    info && (!info.x_column || (!study.usedLayers.length && info.predictor_columns.length > 0));
  return (
    <Paper withBorder p="sm">
      <Stack gap="xs">
        <Group wrap="nowrap" gap="xs">
          {study.datasets.length > 1 ? (
            <Select
              aria-label="File of records"
              flex={1}
              allowDeselect={false}
              data={study.datasets.map(({ id, name }) => ({ value: id, label: name }))}
              value={dataset.id}
              onChange={(id) =>
                study.change({
                  datasetId: id ?? undefined,
                  spec: { ...study.draft.spec, predictors: undefined },
                })
              }
            />
          ) : (
            <Text fw={600} size="sm" flex={1} truncate>
              {dataset.name}
            </Text>
          )}
          {info && (
            <Anchor size="xs" href={`/api/v1/datasets/${dataset.id}/file`}>
              Download
            </Anchor>
          )}
          {choices.editable && (
            <DeleteButton
              name={dataset.name}
              onDelete={() => remove.mutate({ params: { path: { dataset_id: dataset.id } } })}
            />
          )}
        </Group>
        <Text size="sm">{describe(dataset)}</Text>
        {undrawn && (
          <Alert color="yellow" p="xs">
            {explain(undrawn)}
          </Alert>
        )}
        {info?.question && (
          <Alert color="yellow" p="xs">
            <Text size="sm" mb="xs">
              {withoutFlags(info.question)}
            </Text>
            <ResponseChoice {...choices} />
          </Alert>
        )}
        {Object.keys(info?.species ?? {}).length > 1 && <SpeciesChoice {...choices} />}
        <ZerosChoice {...choices} />
        {fromTable && choices.editable && !info.question && (
          <TablePredictors study={study} info={info} />
        )}
        {info && (
          <Accordion
            variant="unstyled"
            chevronPosition="left"
            styles={{ content: { padding: 0 }, label: { padding: 4 } }}
          >
            <Accordion.Item value="columns">
              <Accordion.Control px={0} fz="sm">
                Columns and CRS
              </Accordion.Control>
              <Accordion.Panel>
                <ColumnChoices {...choices} />
              </Accordion.Panel>
            </Accordion.Item>
          </Accordion>
        )}
      </Stack>
    </Paper>
  );
}
