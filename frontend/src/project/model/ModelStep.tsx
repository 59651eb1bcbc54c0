import { Accordion, Badge, Button, Stack, Text } from "@mantine/core";
import { useState, type ReactNode } from "react";
import { Panel, Waiting } from "../../components/blocks";
import { RunBar } from "../RunBar";
import { usePreview } from "../usePreview";
import type { Settings, Study } from "../useStudy";
import { applicable, whenIntegrated, withoutInapplicable } from "./applicable";
import { chosenModel } from "./chosenModel";
import { FoldPreview } from "./FoldPreview";
import { IntegrationChoice } from "./IntegrationChoice";
import { ModelChoice } from "./ModelChoice";
import { RecipeEditor } from "./RecipeEditor";
import { SpecFile } from "./SpecFile";
import { SpecFields } from "./SpecFields";
import { differs, kindsOf, useSpecSchema, type Field } from "./specSchema";

// These are chosen beside the data.
const SET_ELSEWHERE = [
  "question",
  "records",
  "cleaning",
  "area",
  "layers",
  "time",
  "predictors",
  "sampling",
];

function Fold(props: {
  title?: string;
  hint?: string;
  badge: string | false;
  children: ReactNode;
}) {
  return (
    <Accordion.Item value={encodeURIComponent(props.title ?? "")}>
      <Accordion.Control fz="sm">
        {props.title}{" "}
        {props.badge && (
          <Badge size="xs" variant="light">
            {props.badge}
          </Badge>
        )}
      </Accordion.Control>
      <Accordion.Panel>
        <Stack gap="sm">
          <Text size="sm" c="dimmed">
            {props.hint}
          </Text>
          {props.children}
        </Stack>
      </Accordion.Panel>
    </Accordion.Item>
  );
}

function Sections({ study, fields }: { study: Study; fields: Record<string, Field> }) {
  const { spec } = study;
  const set = (name: string, value: unknown) => study.setSpec({ ...spec, [name]: value });
  const predictors = usePreview(study).preview?.predictors ?? [];
  const model = chosenModel(spec);
  const learner = kindsOf(fields.learner, "name").find(({ value }) => value === model)?.field;
  const own = { name: model, ...(spec.learner as Settings | undefined) } as Settings;
  const usualRecipe = learner?.["x-recipe"] ?? [];
  const steps = (spec.recipe ?? usualRecipe) as Settings[];

  // A run's settings also hold what it worked out itself, which nobody changed.
  const badge = (name: string, departs: boolean) => {
    const taken = study.draft.adopted?.[name];
    const kept = !differs(spec[name], taken) && !differs(taken, spec[name]);
    return departs && (kept ? "From the run" : "Changed");
  };
  const section = (name: string, kept?: Settings) => {
    const [field = {}, value] = [fields[name], (spec[name] ?? {}) as Settings];
    const offered = withoutInapplicable(name, field, value);
    return (
      <Fold
        title={field.title}
        hint={field.description}
        badge={badge(name, differs(offered, field.default))}
      >
        <SpecFields
          field={field}
          only={applicable(name, field, value)}
          value={value}
          predictors={predictors}
          onChange={(changed) =>
            set(name, { ...withoutInapplicable(name, field, changed), ...kept })
          }
        />
      </Fold>
    );
  };
  if (study.integrated) {
    return (
      <Accordion variant="contained" multiple>
        {section("integration", { integrate: study.section("integration").integrate })}
        {section("validation")}
        {section("threshold")}
      </Accordion>
    );
  }
  return (
    <Accordion variant="contained" multiple>
      {learner && (
        <Fold
          title={`Settings of ${learner.title}`}
          hint="Press Tune to let cross-validation choose a setting, within a range or among several options."
          badge={badge(
            "learner",
            Object.entries(own).some(([name, value]) =>
              differs(value, learner.properties?.[name]?.default),
            ),
          )}
        >
          <SpecFields
            key={model}
            field={learner}
            value={own}
            onChange={(changed) => set("learner", changed)}
          />
        </Fold>
      )}
      <Fold
        title="Recipe"
        hint={fields.recipe?.description}
        badge={badge("recipe", differs(steps, usualRecipe))}
      >
        <RecipeEditor
          key={model}
          field={fields.recipe ?? {}}
          steps={steps}
          predictors={predictors}
          onChange={(changed) => set("recipe", changed.length || learner ? changed : undefined)}
        />
      </Fold>
      {study.dataset?.info?.x_column && section("spatial")}
      {section("selection")}
      {model !== "auto" && section("tuning")}
      {section("validation")}
      {section("threshold")}
    </Accordion>
  );
}

export function ModelStep({ study }: { study: Study }) {
  const schema = useSpecSchema();
  const [resets, setResets] = useState(0);
  if (!schema)
    return (
      <Panel title="Model">
        <Waiting error={null} />
      </Panel>
    );

  const [{ spec }, fields] = [study, schema.properties ?? {}];
  const changed = Object.entries(fields).some(
    ([name, field]) => !SET_ELSEWHERE.includes(name) && differs(spec[name], field.default),
  );
  const reset = () => {
    study.setSpec(Object.fromEntries(SET_ELSEWHERE.map((name) => [name, spec[name]])));
    setResets(resets + 1);
  };
  return (
    <Panel title="Model" footer={<RunBar study={study} />}>
      <Text size="sm">
        The defaults suit most data, and adapt to how many records you have. You can just press Run.
      </Text>
      {study.project.can_edit && <SpecFile study={study} onLoad={() => setResets(resets + 1)} />}
      <Stack key={resets}>
        {!study.integrated && <ModelChoice fields={fields} spec={spec} onChange={study.setSpec} />}
        <IntegrationChoice study={study} />
        <Sections study={study} fields={study.integrated ? whenIntegrated(fields) : fields} />
        <SpecFields field={schema} only={["seed"]} value={spec} onChange={study.setSpec} />
      </Stack>
      {changed && (
        <Button variant="default" onClick={reset}>
          Back to the defaults
        </Button>
      )}
      <FoldPreview study={study} />
    </Panel>
  );
}
