import {
  Fieldset,
  Group,
  NativeSelect,
  Radio,
  Stack,
  Text,
  Textarea,
  TextInput,
} from "@mantine/core";
import { api, type Schemas } from "../api/client";
import { Panel, Section } from "../components/blocks";
import { Folds } from "../components/Folds";
import { UploadZone } from "../components/UploadZone";
import { AnswerBar } from "./answer/AnswerBar";
import { AreaPart } from "./answer/AreaPart";
import { LayersPart, ZonesPart } from "./answer/defaults";
import { SpeciesPart } from "./answer/SpeciesPart";
import { useAnswer } from "./answer/useAnswer";
import { addToStudy } from "./data/uploading";
import { useSpecSchema } from "./model/specSchema";
import { usePreview } from "./usePreview";
import type { Study } from "./useStudy";

type Question = Schemas["Question"];

function Purpose({ study }: { study: Study }) {
  const fields = useSpecSchema()?.properties?.question?.properties;
  const question = study.section("question");
  const predictors = usePreview(study).preview?.predictors ?? [];
  const roles = fields?.roles?.additionalProperties?.["x-options"] ?? [];
  const setRole = (name: string, role: string) => {
    const all = Object.entries({ ...question.roles, [name]: role }).filter(([, one]) => one);
    study.set("question", { roles: Object.fromEntries(all) as Question["roles"] });
  };
  return (
    <>
      <Radio.Group
        label="What is the study for?"
        value={question.objective ?? "map"}
        onChange={(objective) => study.set("question", { objective } as Question)}
      >
        <Stack gap={6} mt="xs">
          {fields?.objective?.["x-options"]?.map(({ value, label, help }) => (
            <Radio key={value} value={value} label={label} description={help} />
          ))}
        </Stack>
      </Radio.Group>
      <Folds
        sections={{
          "Hypotheses and assumptions (optional)": (["hypotheses", "assumptions"] as const).map(
            (name) => (
              <Textarea
                key={name}
                mb="xs"
                rows={3}
                label={fields?.[name]?.title}
                description={fields?.[name]?.description}
                defaultValue={question[name] ?? ""}
                onChange={({ target }) => study.set("question", { [name]: target.value || null })}
              />
            ),
          ),
          "Each predictor's role (optional)": predictors.length > 0 && (
            <Stack gap={4}>
              {roles.map(({ label, help }) => (
                <Text key={label} size="xs" c="dimmed">
                  <b>{label}.</b> {help}
                </Text>
              ))}
              {predictors.map((name) => (
                <Group key={name} justify="space-between" wrap="nowrap">
                  <Text size="sm" truncate>
                    {name}
                  </Text>
                  <NativeSelect
                    size="xs"
                    aria-label={`Role of ${name}`}
                    data={[
                      { value: "", label: "Not stated" },
                      ...roles.map(({ value, label }) => ({ value, label })),
                    ]}
                    value={question.roles?.[name] ?? ""}
                    onChange={({ target }) => setRole(name, target.value)}
                  />
                </Group>
              ))}
            </Stack>
          ),
        }}
      />
    </>
  );
}

export function QuestionStep({ study }: { study: Study }) {
  const { project, dataset } = study;
  const parts = { study, answer: useAnswer(study) };
  const update = api.useMutation("patch", "/api/v1/projects/{project_id}");
  const rename = (name: string) => {
    if (name.trim() && name !== project.name) {
      update.mutate({ params: { path: { project_id: project.id } }, body: { name } });
    }
  };
  return (
    <Panel title="Question" footer={project.can_edit && <AnswerBar {...parts} />}>
      <Fieldset variant="unstyled" disabled={parts.answer.busy}>
        <Stack gap="md">
          <Section title="Which species?">
            <SpeciesPart {...parts} />
            {project.can_edit && !parts.answer.busy && (
              <UploadZone
                label={dataset ? "Add more files" : "Or drop your own files"}
                hint="Records, zones such as reserves, or layers."
                send={(file) => addToStudy(study, file)}
              />
            )}
          </Section>
          {project.can_edit && (
            <>
              <Section title="Where?">
                <AreaPart {...parts} />
              </Section>
              <Section title="From which conditions?">
                <LayersPart {...parts} />
              </Section>
              <Section title="In which zones?">
                <ZonesPart {...parts} />
              </Section>
            </>
          )}
        </Stack>
      </Fieldset>
      <Folds
        sections={{
          "Name and purpose (optional)": (
            <Stack gap="md">
              <TextInput
                label="Project name"
                defaultValue={project.name}
                readOnly={!project.can_manage}
                onBlur={(event) => rename(event.target.value)}
              />
              {project.can_edit && <Purpose study={study} />}
            </Stack>
          ),
        }}
      />
    </Panel>
  );
}
