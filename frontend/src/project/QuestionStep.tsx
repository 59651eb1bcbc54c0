import { Anchor, Text, TextInput } from "@mantine/core";
import { Link } from "react-router";
import { api } from "../api/client";
import { Panel } from "../components/blocks";
import { SpeciesChoice, ZerosChoice } from "./data/recordChoices";
import { RunBar } from "./RunBar";
import type { Study } from "./useStudy";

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
      <Text size="sm">
        Rangecast answers one question: within the area that your layers cover, where are conditions
        like those where the species was found?
      </Text>
      <TextInput
        label="Project name"
        defaultValue={project.name}
        readOnly={!project.can_manage}
        onBlur={(event) => rename(event.target.value)}
      />
      {dataset ? (
        <>
          <SpeciesChoice dataset={dataset} editable={project.can_edit} />
          <ZerosChoice dataset={dataset} editable={project.can_edit} />
        </>
      ) : (
        <Text size="sm">
          The species comes from your records.{" "}
          <Anchor component={Link} to={`/projects/${project.id}/data`} underline="always">
            Add them under Data.
          </Anchor>
        </Text>
      )}
    </Panel>
  );
}
