import { Button, Group, Stack, Text } from "@mantine/core";
import { explain, withoutFlags } from "../../api/problems";
import { JobProgress } from "../../components/JobProgress";
import { duration } from "../../lib/format";
import { StartFooter } from "../StartFooter";
import { usePreview } from "../usePreview";
import { isActive } from "../useStudy";
import type { PartProps } from "./useAnswer";

/** The one button, with what it still lacks, how far it has got or why it stopped. */
export function AnswerBar({ study, answer }: PartProps) {
  const { dataset, preparation } = study;
  const { preview, current, error } = usePreview(study, !answer.fetchesLayers);
  if (preparation && isActive(preparation)) {
    return (
      <Stack className="panel-footer" p="md" gap="xs">
        <JobProgress stage={preparation.stage} progress={preparation.progress} />
        <Group justify="space-between" wrap="nowrap">
          <Text size="xs" c="dimmed">
            You can close this page. The map, the km² and the report will be waiting.
          </Text>
          <Button size="xs" variant="default" flex="none" onClick={answer.cancel}>
            Cancel
          </Button>
        </Group>
      </Stack>
    );
  }
  const checks = !!dataset && !answer.fetchesLayers;
  const estimate = current && preview?.estimate;
  const undecided = !!dataset?.info && dataset.info.presences === null;
  // The service that failed the last attempt may be failing the look-up too.
  const named = answer.lookup.data?.records ?? (study.draft.species && preparation?.error);
  const { error: areaError, isLoading: outlining } = answer.chosenArea;
  const hasInputs = checks ? estimate : dataset ? answer.offer.data && !undecided : named;
  const ready = hasInputs && !areaError && !outlining;
  const obstacle = checks && !undecided && (error ? explain(error) : current && preview?.obstacle);
  const problem = (areaError ? explain(areaError) : !outlining && obstacle) || preparation?.error;
  const status = ready
    ? "You get a verdict, a map, the km² in each zone and a report." +
      (checks && estimate ? ` The model takes about ${duration(estimate.seconds)}.` : "")
    : undecided
      ? "Answer the question about your records first."
      : outlining
        ? "Finding the area…"
        : dataset
          ? "Checking the records…"
          : answer.lookup.isFetching
            ? "Looking for its records…"
            : answer.lookup.error
              ? "Press Find to ask again, or drop a file of records."
              : "Name a species or drop a file first.";
  return (
    <StartFooter
      status={status}
      label={preparation?.error ? "Try again" : "Make the map"}
      problem={problem && withoutFlags(problem)}
      disabled={!ready}
      loading={answer.busy}
      onClick={answer.start}
    />
  );
}
