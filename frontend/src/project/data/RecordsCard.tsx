import { List, Alert, Anchor, Group, MultiSelect, Paper, Select, Stack, Text } from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { explain, withoutFlags } from "../../api/problems";
import { Folds } from "../../components/Folds";
import { Joining, OtherFiles } from "./Combining";
import { DeleteButton, Rows } from "../../components/blocks";
import { counted, leftOut } from "../../lib/format";
import { useRecordPoints } from "../useRecordPoints";
import type { RecordsFile, Study } from "../useStudy";
import { ColumnChoice, ColumnChoices } from "./ColumnChoices";
import { mayTakeEffort, SpeciesChoice, ZerosChoice } from "./recordChoices";
import { ResponseQuestion } from "./ResponseQuestion";
import { ResponseType } from "./ResponseType";

export function describeRecords({ rows, info }: RecordsFile): string {
  if (!info) return `${counted(rows, "row")}. Their locations are hidden from viewers.`;
  const parts = [`${counted(rows, "row")} read`];
  if (info.presences !== null) parts.push(counted(info.presences, "presence"));
  if (info.zeros) parts.push(counted(info.zeros, "zero"));
  if (info.response_type && !info.response_type.startsWith("presence"))
    parts.push(info.response_type);
  if (!info.x_column) parts.push("no coordinates");
  return parts.join(" · ") + leftOut(info.left_out);
}

function TablePredictors({ study, info }: { study: Study; info: Schemas["RecordsInfo"] }) {
  const chosen = study.section("predictors");
  const set = (changes: Schemas["Predictors"]) => study.set("predictors", changes);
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

export function RecordsCard({ study, dataset }: { study: Study; dataset: RecordsFile }) {
  const { info } = dataset;
  const choices = { dataset, editable: study.project.can_edit };
  const undrawn = useRecordPoints(study).error;
  const remove = api.useMutation("delete", "/api/v1/datasets/{dataset_id}");
  const combinable = choices.editable && study.datasets.length > 1;
  const fromTable =
    info &&
    !study.integrated &&
    (!info.x_column || (!study.usedLayers.length && info.predictor_columns.length > 0));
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
              onChange={(id) => id && study.chooseDataset(id)}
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
        <Text size="sm">{describeRecords(dataset)}</Text>
        {undrawn && (
          <Alert color="yellow" p="xs">
            {explain(undrawn)}
          </Alert>
        )}
        <ResponseQuestion {...choices} />
        {Object.keys(info?.species ?? {}).length > 1 && <SpeciesChoice {...choices} />}
        {(!study.integrated || (dataset.options?.response_type ?? "auto") !== "auto") && (
          <ResponseType {...choices} />
        )}
        {mayTakeEffort(dataset) && <ColumnChoice {...choices} role="effort_column" />}
        <ZerosChoice {...choices} integrated={study.integrated} />
        {combinable && <OtherFiles study={study} dataset={dataset} />}
        {fromTable && choices.editable && !info.question && (
          <TablePredictors study={study} info={info} />
        )}
        {info?.notes.map((note) => (
          <Text key={note} size="xs" c="dimmed" lineClamp={3}>
            {withoutFlags(note)}
          </Text>
        ))}
        {info && (
          <Folds
            sections={{
              "Columns and CRS": (
                <Stack gap="xs">
                  <ColumnChoices {...choices} />
                  <Rows head={info.columns} body={info.first_rows} />
                </Stack>
              ),
              "Join a table of sites": combinable && <Joining study={study} dataset={dataset} />,
              Citations: info.citations.length > 0 && (
                <List size="xs" mah={200} style={{ overflow: "auto" }}>
                  {info.citations.map((line, index) => (
                    <List.Item key={index}>{line}</List.Item>
                  ))}
                </List>
              ),
            }}
          />
        )}
      </Stack>
    </Paper>
  );
}
