import { Button, Checkbox, Stack } from "@mantine/core";
import { useState } from "react";
import { isProblem } from "../../api/problems";
import { Trouble } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { counted } from "../../lib/format";
import { scenariosIn } from "../../lib/layers";
import { SpecFields } from "../model/SpecFields";
import type { Settings, Study } from "../useStudy";
import { ScenarioUpload } from "./ScenarioUpload";
import { useAnalysisFields } from "./useAnalyses";
import { useStart } from "./useStart";

export interface Subject {
  id: string;
  imported: boolean;
  predictors: string[];
}

interface Props {
  study: Study;
  subject: Subject;
  onStarted: (id: string) => void;
}

/** Whether a refusal offers to hold the missing layers, which needs their present values. */
const lacksLayers = (error: unknown) =>
  isProblem(error) && error.detail.endsWith("(--hold-missing).");

export function ProjectionForm({ study, subject, onStarted }: Props) {
  const [settings, setSettings] = useState<Settings>({});
  const [ticks, setTicks] = useState(new Map<string, boolean>());
  const field = useAnalysisFields("projection");
  const start = useStart(onStarted);
  const own = scenariosIn(study.ownLayers);
  const offered = scenariosIn([...study.ownLayers, ...study.library]);
  const scenarios = offered.filter((name) => ticks.get(name) ?? own.includes(name));
  const limited = settings.dispersal === "limited";

  function project(changes: Settings = {}) {
    const asked = { ...settings, ...changes };
    setSettings(asked);
    const dispersal_km = limited ? settings.dispersal_km : undefined;
    const body = { ...asked, dispersal_km, scenarios, kind: "projection" };
    start.mutate({ of: subject.id, imported: subject.imported, body });
  }
  const fields = (only: string[]) => (
    <SpecFields
      field={field}
      only={only}
      value={settings}
      predictors={subject.predictors}
      onChange={setSettings}
    />
  );
  return (
    <Stack gap="sm">
      <ScenarioUpload projectId={study.project.id} />
      {offered.length > 0 && (
        <>
          <Stack gap={6} role="group" aria-label="Scenarios">
            {offered.map((name) => (
              <Checkbox
                key={name}
                size="xs"
                label={own.includes(name) ? name : `${name} (library)`}
                checked={scenarios.includes(name)}
                onChange={({ target }) => setTicks(new Map(ticks).set(name, target.checked))}
              />
            ))}
          </Stack>
          {fields(limited ? ["dispersal", "dispersal_km"] : ["dispersal"])}
          <Folds
            sections={{
              "Held layers, units and extent": fields([
                "hold",
                "hold_missing",
                "trust_units",
                "extent",
              ]),
            }}
          />
          <Trouble error={start.error} />
          {lacksLayers(start.error) && (
            <Button variant="light" onClick={() => project({ hold_missing: true })}>
              Hold them constant, and project
            </Button>
          )}
          <Button disabled={!scenarios.length} loading={start.isPending} onClick={() => project()}>
            Project to {counted(scenarios.length, "scenario")}
          </Button>
        </>
      )}
    </Stack>
  );
}
