import { Anchor, Badge, Text } from "@mantine/core";
import {
  IconAdjustments,
  IconChartBar,
  IconDatabase,
  IconFileText,
  IconHelpCircle,
  IconMap2,
  IconStack2,
  IconUsers,
} from "@tabler/icons-react";
import { Link, Navigate, NavLink, useLocation, useParams } from "react-router";
import { api, type Schemas } from "../api/client";
import { Waiting } from "../components/blocks";
import { usePageTitle } from "../components/Page";
import { AppHeader } from "../session/AppHeader";
import { BatchMap } from "./batches/BatchMap";
import { BatchStep } from "./batches/BatchStep";
import { DataStep } from "./data/DataStep";
import { ModelStep } from "./model/ModelStep";
import { QuestionStep } from "./QuestionStep";
import { ReportStep } from "./report/ReportStep";
import { AssessStep } from "./result/AssessStep";
import { PredictStep } from "./result/PredictStep";
import { PeopleStep } from "./settings/PeopleStep";
import { StudyMap } from "./StudyMap";
import { isActive, useStudy } from "./useStudy";

const STEPS = [
  {
    path: "question",
    label: "Question",
    Icon: IconHelpCircle,
    Step: QuestionStep,
    shows: "inputs",
  },
  { path: "data", label: "Data", Icon: IconDatabase, Step: DataStep, shows: "inputs" },
  { path: "model", label: "Model", Icon: IconAdjustments, Step: ModelStep, shows: "plan" },
  { path: "assess", label: "Assess", Icon: IconChartBar, Step: AssessStep, shows: "folds" },
  {
    path: "predict",
    label: "Predict & decide",
    Icon: IconMap2,
    Step: PredictStep,
    shows: "analyses",
  },
  { path: "report", label: "Report", Icon: IconFileText, Step: ReportStep, shows: "result" },
  { path: "species", label: "Many species", Icon: IconStack2, Step: BatchStep, shows: "batch" },
  { path: "people", label: "People", Icon: IconUsers, Step: PeopleStep, shows: "result" },
] as const;

function Steps({ project }: { project: Schemas["ProjectRead"] }) {
  const study = useStudy(project);
  const { step } = useParams();
  const { search } = useLocation();
  const current = STEPS.find(({ path }) => path === step);
  const base = `/projects/${project.id}`;
  usePageTitle(current?.label, project.name);
  if (!study.loaded) return <Waiting error={study.error} />;
  if (!current) {
    const answered = study.runs.length && !isActive(study.preparation);
    return <Navigate to={`${base}/${answered ? "predict" : "question"}`} replace />;
  }
  return (
    <div className="beside-map">
      <nav className="rail" aria-label="Steps">
        {STEPS.map(({ path, label, Icon }) => (
          <NavLink key={path} to={`${base}/${path}${search}`}>
            <Icon size={22} stroke={1.6} />
            {label}
          </NavLink>
        ))}
      </nav>
      <current.Step study={study} />
      {current.shows === "batch" ? (
        <BatchMap study={study} />
      ) : (
        <StudyMap study={study} shows={current.shows} />
      )}
    </div>
  );
}

export function Workspace() {
  const { projectId = "" } = useParams();
  const params = { path: { project_id: projectId } };
  const { data: project, error } = api.useQuery("get", "/api/v1/projects/{project_id}", { params });
  const title = project && (
    <>
      <Text c="dimmed" aria-hidden>
        /
      </Text>
      <Text fw={500} truncate>
        {project.name}
      </Text>
      {project.sensitive && (
        <Badge color="orange" variant="light" flex="none">
          Sensitive
        </Badge>
      )}
      {!project.can_edit && (
        <Badge color="gray" variant="light" flex="none">
          View only
        </Badge>
      )}
    </>
  );
  return (
    <>
      <AppHeader title={title} />
      {project ? <Steps key={project.id} project={project} /> : <Waiting error={error} />}
      {!project && error && (
        <Anchor component={Link} to="/" ta="center">
          Back to your projects
        </Anchor>
      )}
    </>
  );
}
