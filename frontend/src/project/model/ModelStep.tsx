import { Accordion, Badge, Button, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { Panel, Waiting } from "../../components/blocks";
import { RunBar } from "../RunBar";
import type { Settings, Study } from "../useStudy";
import { applicable, withoutInapplicable } from "./applicable";
import { FoldPreview } from "./FoldPreview";
import { RecipeFields, SpecFields } from "./SpecFields";
import { differs, useSpecSchema } from "./specSchema";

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

export function ModelStep({ study }: { study: Study }) {
  const schema = useSpecSchema();
  const [resets, setResets] = useState(0);
  if (!schema)
    return (
      <Panel title="Model">
        <Waiting error={null} />
      </Panel>
    );

  const { spec } = study;
  const set = (name: string, value: unknown) => study.setSpec({ ...spec, [name]: value });
  const fields = Object.entries(schema.properties ?? {}).filter(
    ([name]) => !SET_ELSEWHERE.includes(name),
  );
  const sections = fields.filter(([, { type }]) => type === "object" || type === "array");
  const general = {
    properties: Object.fromEntries(fields.filter((entry) => !sections.includes(entry))),
  };
  const reset = () => {
    study.setSpec(Object.fromEntries(SET_ELSEWHERE.map((name) => [name, spec[name]])));
    setResets(resets + 1);
  };
  return (
    <Panel title="Model" footer={<RunBar study={study} />}>
      <Text size="sm">
        The defaults suit most data, and adapt to how many records you have. You can just press Run.
      </Text>
      <Stack key={resets}>
        <SpecFields field={general} value={spec} onChange={study.setSpec} />
        <Accordion variant="contained" multiple>
          {sections.map(([name, field]) => (
            <Accordion.Item key={name} value={name}>
              <Accordion.Control fz="sm">
                {field.title}{" "}
                {differs(spec[name], field.default) && (
                  <Badge size="xs" variant="light">
                    Changed
                  </Badge>
                )}
              </Accordion.Control>
              <Accordion.Panel>
                <Stack gap="sm">
                  <Text size="sm" c="dimmed">
                    {field.description}
                  </Text>
                  {field.type === "array" ? (
                    <RecipeFields
                      field={field}
                      value={spec[name] as Settings[] | undefined}
                      onChange={(steps) => set(name, steps)}
                    />
                  ) : (
                    <SpecFields
                      field={field}
                      only={applicable(name, field, (spec[name] ?? {}) as Settings)}
                      value={(spec[name] ?? {}) as Settings}
                      onChange={(changed) => set(name, withoutInapplicable(name, field, changed))}
                    />
                  )}
                </Stack>
              </Accordion.Panel>
            </Accordion.Item>
          ))}
        </Accordion>
      </Stack>
      {fields.some(([name, field]) => differs(spec[name], field.default)) && (
        <Button variant="default" onClick={reset}>
          Back to the defaults
        </Button>
      )}
      <FoldPreview study={study} />
    </Panel>
  );
}
