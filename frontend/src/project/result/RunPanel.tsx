import { Alert, Anchor, Button, Group, Select, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import type { ReactNode } from "react";
import { Link, useNavigate } from "react-router";
import { api, type Schemas } from "../../api/client";
import { withoutFlags } from "../../api/problems";
import { DeleteButton, Panel, Trouble, Waiting } from "../../components/blocks";
import { JobProgress } from "../../components/JobProgress";
import { duration, when } from "../../lib/format";
import { useSearchParam } from "../../lib/useSearchParam";
import { NEWEST, useAllRuns } from "../useRuns";
import { isActive, type Study } from "../useStudy";
import { RunActions } from "./RunActions";
import { useRunAgain } from "./useRunAgain";

type Run = Schemas["RunRead"];

function RunChoice({ study }: { study: Study }) {
  const navigate = useNavigate();
  const { run, project } = study;
  const [opened, { open, close }] = useDisclosure();
  const runs = useAllRuns(study, opened);
  const [, choose] = useSearchParam("run");
  const remove = api.useMutation("delete", "/api/v1/runs/{run_id}", {
    onSuccess: () => navigate(`/projects/${project.id}/model`),
  });
  const options = runs.map((listed) => {
    const { id, name, created_at, auc, status } = listed.id === run?.id ? run : listed;
    const state = auc === null ? status !== "succeeded" && status : `AUC ${auc.toFixed(2)}`;
    return { value: id, label: [name, state, when(created_at)].filter(Boolean).join(" · ") };
  });
  return (
    <Group gap="xs" wrap="nowrap" mt={-8}>
      <Select
        aria-label="Which run"
        size="xs"
        flex={1}
        data={options}
        searchable={runs.length >= NEWEST.limit}
        nothingFoundMessage="No run has that name, score or date"
        onFocus={(event) => event.currentTarget.select()}
        onDropdownOpen={open}
        onDropdownClose={close}
        value={run?.id ?? null}
        allowDeselect={false}
        onChange={(id) => id && choose(id)}
      />
      {run && project.can_edit && (
        <DeleteButton
          name={run.name}
          onDelete={() => remove.mutate({ params: { path: { run_id: run.id } } })}
        />
      )}
    </Group>
  );
}

function Unfinished({ run, study }: { run: Run; study: Study }) {
  const cancel = api.useMutation("post", "/api/v1/runs/{run_id}/cancel");
  const again = useRunAgain(run);
  if (!isActive(run)) {
    return (
      <>
        {run.error ? (
          <Trouble error={withoutFlags(run.error)} />
        ) : (
          <Alert color="gray">This run was cancelled.</Alert>
        )}
        {study.project.can_edit && (
          <Button variant="default" loading={again.pending} onClick={() => again.start()}>
            Run it again
          </Button>
        )}
      </>
    );
  }
  return (
    <Stack gap="xs">
      <JobProgress stage={run.stage} progress={run.progress} />
      <Text size="sm" c="dimmed">
        It takes about {duration(run.estimate.seconds)} once started, and goes on if you close this
        page.
      </Text>
      {study.project.can_edit && (
        <Button
          variant="default"
          w="fit-content"
          onClick={() => cancel.mutate({ params: { path: { run_id: run.id } } })}
        >
          Cancel
        </Button>
      )}
    </Stack>
  );
}

interface Props {
  title: string;
  study: Study;
  withoutRuns?: ReactNode;
  /** Places the progress, or the failure, of a run that has no result. */
  withoutResult?: (state: ReactNode) => ReactNode;
  children: (run: Run, summary: Schemas["Summary"]) => ReactNode;
}

/** Shows the chosen run's progress, and `children` once it has a result. */
export function RunPanel({
  title,
  study,
  withoutRuns,
  withoutResult = (state) => state,
  children,
}: Props) {
  const { run, runError, runs, project } = study;
  if (!runs.length && !run) {
    return (
      <Panel title={title}>
        <Text size="sm">
          Nothing has been run yet.{" "}
          <Anchor component={Link} to={`/projects/${project.id}/question`} underline="always">
            Name a species or drop a file, and make the map.
          </Anchor>
        </Text>
        {withoutRuns}
      </Panel>
    );
  }
  return (
    <Panel title={title}>
      <RunChoice study={study} />
      {run && <RunActions study={study} run={run} />}
      {run ? <Trouble error={runError} /> : <Waiting error={runError} />}
      {run &&
        (run.summary
          ? children(run, run.summary)
          : withoutResult(<Unfinished run={run} study={study} />))}
    </Panel>
  );
}
