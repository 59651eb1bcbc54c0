import { Button, Group, Paper, Stack, Text } from "@mantine/core";
import { useState } from "react";
import type { Schemas } from "../../api/client";
import { Section, Trouble } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { SpecFields } from "../model/SpecFields";
import type { Settings, Study } from "../useStudy";
import { AnalysisView } from "./AnalysisView";
import { useAnalyses, useAnalysisFields, type TabAnalyses } from "./useAnalyses";
import { useStart } from "./useStart";

const OFFERS: Record<string, { title: string; hint: string; verb: string }> = {
  uncertainty: {
    title: "Intervals",
    hint: "Fits the model again on resampled records, to show how far the map and the km² could be off.",
    verb: "Measure the uncertainty",
  },
  novelty: {
    title: "Extrapolation",
    hint: "Shows where conditions are unlike any that the model learned from, and in which predictor.",
    verb: "Map the extrapolation",
  },
  shapley: {
    title: "What decides where",
    hint: "Maps what each predictor adds or takes away at each place, and which one matters most.",
    verb: "Map the reasons",
  },
};

function Offer({ kind, runId, analyses }: { kind: string; runId: string; analyses: TabAnalyses }) {
  const [settings, setSettings] = useState<Settings>({});
  const field = useAnalysisFields(kind);
  const start = useStart(analyses.choose);
  const { title, hint, verb } = OFFERS[kind] ?? {};
  const form = <SpecFields field={field} value={settings} onChange={setSettings} />;
  return (
    <Paper withBorder p="sm" pb={6}>
      <Stack gap={6}>
        <Group justify="space-between" wrap="nowrap">
          <Text size="sm" fw={600}>
            {title}
          </Text>
          <Button
            size="xs"
            flex="none"
            loading={start.isPending}
            onClick={() => start.mutate({ of: runId, body: { ...settings, kind } })}
          >
            {verb}
          </Button>
        </Group>
        <Text size="xs" c="dimmed">
          {hint}
        </Text>
        <Trouble error={start.error} />
        <Folds sections={{ Settings: form }} />
      </Stack>
    </Paper>
  );
}

/** The follow-up analyses of the open tab: their results, and how to start them. */
export function Analyses({ study, run }: { study: Study; run: Schemas["RunRead"] }) {
  const analyses = useAnalyses(study);
  const { kinds, listed, loaded, tab } = analyses;
  const editable = study.project.can_edit;
  const offer = (kind: string) => (
    <Offer key={kind} kind={kind} runId={run.id} analyses={analyses} />
  );
  const done = kinds.filter((kind) => listed.some((one) => one.kind === kind));
  return (
    <>
      {tab === "Why" && !listed.length && (
        <Section
          title="Why here?"
          hint="Click anywhere on the map for the reasons at that place. Assess → Explain shows how the model responds to each predictor."
        />
      )}
      <AnalysisView
        analyses={analyses}
        editable={editable}
        nameOf={({ kind }) => OFFERS[kind]?.title ?? kind}
      />
      {editable && loaded && (
        <Stack gap="xs">
          {kinds.filter((kind) => !done.includes(kind)).map(offer)}
          {done.length > 0 && (
            <Folds
              sections={{ "Again, with other settings": <Stack gap="xs">{done.map(offer)}</Stack> }}
            />
          )}
        </Stack>
      )}
    </>
  );
}
