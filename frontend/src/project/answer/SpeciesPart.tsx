import { Anchor, Group, Loader, Paper, Stack, Text } from "@mantine/core";
import { Link } from "react-router";
import { explain } from "../../api/problems";
import { Trouble } from "../../components/blocks";
import { Explained } from "../../glossary/Explained";
import { counted } from "../../lib/format";
import { ResponseQuestion } from "../data/ResponseQuestion";
import { SpeciesChoice, ZerosChoice } from "../data/recordChoices";
import { describeRecords } from "../data/RecordsCard";
import { Match, NameForm, sourceLabel } from "../data/SpeciesSearch";
import type { RecordsFile, Study } from "../useStudy";
import { MANY_RECORDS, type PartProps } from "./useAnswer";

function OwnRecords({ study, dataset }: { study: Study; dataset: RecordsFile }) {
  const choices = { dataset, editable: study.project.can_edit };
  const { info } = dataset;
  return (
    <Paper withBorder p="sm">
      <Stack gap="xs">
        <div>
          <Group justify="space-between" wrap="nowrap">
            <Text fw={600} size="sm" truncate>
              {dataset.name}
            </Text>
            <Anchor
              component={Link}
              to={`/projects/${study.project.id}/data`}
              size="xs"
              flex="none"
            >
              Check or change
            </Anchor>
          </Group>
          <Text size="sm">
            <Explained>{describeRecords(dataset)}</Explained>
          </Text>
        </div>
        <ResponseQuestion {...choices} />
        {Object.keys(info?.species ?? {}).length !== 1 && <SpeciesChoice {...choices} />}
        <ZerosChoice {...choices} integrated={study.integrated} />
      </Stack>
    </Paper>
  );
}

/** The project's records, or else the name whose records will be fetched. */
export function SpeciesPart({ study, answer: { lookup } }: PartProps) {
  const { dataset, draft, project } = study;
  if (dataset) return <OwnRecords study={study} dataset={dataset} />;
  if (!project.can_edit) return <Text size="sm">No editor has added records yet.</Text>;
  const { data: found, error, isFetching } = lookup;
  const source = sourceLabel(draft.species?.source);
  return (
    <>
      <NameForm
        first={draft.species}
        onFind={(species) => {
          if (error) void lookup.refetch();
          study.change({ species });
        }}
      />
      {isFetching ? (
        <Group gap="xs" role="status">
          <Loader size="xs" />
          <Text size="sm">Asking {source}…</Text>
        </Group>
      ) : (
        // The button's own message may already say it.
        error && explain(error) !== study.preparation?.error && <Trouble error={error} />
      )}
      {found && (
        <Match match={found.match}>
          <Text size="sm" mt={4}>
            <Explained>
              {`${source} has ${counted(found.records, "record")} with a location.` +
                (found.records > MANY_RECORDS
                  ? " That is very many: choose an area, and only those around it are used."
                  : found.records
                    ? ""
                    : " Try the other service, or drop a file of your own.")}
            </Explained>
          </Text>
        </Match>
      )}
    </>
  );
}
