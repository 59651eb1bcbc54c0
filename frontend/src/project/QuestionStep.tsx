import {
  Anchor,
  Group,
  NativeSelect,
  Radio,
  Stack,
  Text,
  Textarea,
  TextInput,
} from "@mantine/core";
import { Link } from "react-router";
import { api, type Schemas } from "../api/client";
import { Panel } from "../components/blocks";
import { Folds } from "../components/Folds";
import { SpeciesChoice, ZerosChoice } from "./data/recordChoices";
import { useSpecSchema } from "./model/specSchema";
import { RunBar } from "./RunBar";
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
                onBlur={({ target }) => study.set("question", { [name]: target.value || null })}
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
  const update = api.useMutation("patch", "/api/v1/projects/{project_id}");
  const rename = (name: string) => {
    if (name.trim() && name !== project.name) {
      update.mutate({ params: { path: { project_id: project.id } }, body: { name } });
    }
  };
  return (
    <Panel title="Question" footer={<RunBar study={study} />}>
      <TextInput
        label="Project name"
        defaultValue={project.name}
        readOnly={!project.can_manage}
        onBlur={(event) => rename(event.target.value)}
      />
      {dataset ? (
        <>
          <SpeciesChoice dataset={dataset} editable={project.can_edit} />
          <ZerosChoice
            integrated={study.integrated}
            dataset={dataset}
            editable={project.can_edit}
          />
        </>
      ) : (
        <Text size="sm">
          The species comes from your records.{" "}
          <Anchor component={Link} to={`/projects/${project.id}/data`} underline="always">
            Add them under Data.
          </Anchor>
        </Text>
      )}
      {project.can_edit && <Purpose study={study} />}
    </Panel>
  );
}
