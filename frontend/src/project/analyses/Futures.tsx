import { Button, Group, Select } from "@mantine/core";
import { useState } from "react";
import { ALL, api, fileBody, http, unwrap, type Schemas } from "../../api/client";
import { DeleteButton, Section } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { UploadZone } from "../../components/UploadZone";
import { counted } from "../../lib/format";
import type { Study } from "../useStudy";
import { AnalysisView } from "./AnalysisView";
import { ProjectionForm } from "./ProjectionForm";
import { useAnalyses } from "./useAnalyses";

const namesOf = (predictors: { name: string }[]) => predictors.map(({ name }) => name);

/** Projections of the chosen run, and of models that were fitted elsewhere. */
export function Futures({ study }: { study: Study }) {
  const { project, run } = study;
  const path = { project_id: project.id };
  const analyses = useAnalyses(study);
  const [adding, setAdding] = useState(false);
  const [subjectId, chooseSubject] = useState<string | null>(null);
  const listing = { params: { path, query: ALL } };
  const models =
    api.useQuery("get", "/api/v1/projects/{project_id}/models", listing).data?.items ?? [];
  const remove = api.useMutation("delete", "/api/v1/models/{model_id}");

  const subjects = [
    ...(run?.summary
      ? [
          {
            id: run.id,
            label: "This run",
            imported: false,
            predictors: namesOf(run.summary.predictors),
          },
        ]
      : []),
    ...models.map(({ id, name, info }) => ({
      id,
      label: `${name} (imported)`,
      imported: true,
      predictors: namesOf(info.predictors),
    })),
  ];
  const subject = subjects.find(({ id }) => id === subjectId) ?? subjects[0];
  function nameOf({ model_id, request }: Schemas["AnalysisBrief"]) {
    const model = subjects.find(({ id }) => id === model_id)?.label;
    const reach =
      request.dispersal === "limited" ? `${request.dispersal_km} km` : request.dispersal;
    const scenarios = counted((request.scenarios as string[]).length, "scenario");
    return [model, scenarios, reach !== "unlimited" && `dispersal: ${reach}`]
      .filter(Boolean)
      .join(", ");
  }
  async function importModel(file: File) {
    const request = { params: { path }, ...fileBody(file) };
    chooseSubject((await unwrap(http.POST("/api/v1/projects/{project_id}/models", request))).id);
  }
  const importing = (
    <UploadZone
      label="Import a model"
      hint="The model.zip of any run. This project's layers are its present."
      send={importModel}
    />
  );
  const open = adding || (analyses.loaded && !analyses.listed.length);
  return (
    <>
      {project.can_edit && open && (
        <Section
          title="Other climates and regions"
          hint="See where the range would be kept, lost and gained."
        >
          {subject && models.length > 0 && (
            <Group gap="xs" align="end" wrap="nowrap">
              <Select
                label="Model to project"
                flex={1}
                data={subjects.map(({ id, label }) => ({ value: id, label }))}
                value={subject.id}
                allowDeselect={false}
                onChange={chooseSubject}
              />
              {subject.imported && (
                <DeleteButton
                  name={subject.label}
                  onDelete={() => remove.mutate({ params: { path: { model_id: subject.id } } })}
                />
              )}
            </Group>
          )}
          {subject && (
            <ProjectionForm
              key={subject.id}
              study={study}
              subject={subject}
              onStarted={(id) => {
                setAdding(false);
                analyses.choose(id);
              }}
            />
          )}
          {subject ? <Folds sections={{ "A model from elsewhere": importing }} /> : importing}
        </Section>
      )}
      {project.can_edit && analyses.listed.length > 0 && (
        <Button size="xs" variant="default" onClick={() => setAdding(!adding)}>
          {adding ? "Close the form" : "New projection"}
        </Button>
      )}
      {!project.can_edit && open && (
        <Section title="No projection yet" hint="An editor can make one." />
      )}
      <AnalysisView analyses={analyses} editable={project.can_edit} nameOf={nameOf} />
    </>
  );
}
