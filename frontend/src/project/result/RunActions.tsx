import { Button, Group } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconArrowsDiff, IconCode, IconCopy } from "@tabler/icons-react";
import { Link } from "react-router";
import type { Schemas } from "../../api/client";
import { useRecordsAs } from "../model/useRecordsAs";
import type { Study } from "../useStudy";
import { ApiCall } from "./ApiCall";
import { useOriginal } from "./useOriginal";

const SMALL = { variant: "subtle", size: "compact-xs" } as const;

/** Ways to build on a run: change it, set it beside another, or start it from a program. */
export function RunActions({ study, run }: { study: Study; run: Schemas["RunRead"] }) {
  const { project, runs, datasets } = study;
  const [, setOriginal] = useOriginal(project.id);
  const readAs = useRecordsAs();
  const clone = () => {
    study.adopt(run);
    setOriginal(run.id);
    const file = datasets.find(({ id }) => id === run.dataset_id);
    // A refusal is shown as any other is.
    readAs(file, run.spec?.records).catch(() => undefined);
  };
  const comparable =
    run.summary && runs.some(({ id, status }) => id !== run.id && status === "succeeded");
  const showCall = () =>
    modals.open({
      title: "Copy as API call",
      size: "xl",
      closeButtonProps: { "aria-label": "Close" },
      children: <ApiCall runId={run.id} />,
    });
  if (!run.spec && !comparable) return null;
  return (
    <Group gap={4} mt={-14} mb={-8}>
      {project.can_edit && (
        <Button
          {...SMALL}
          component={Link}
          to={`/projects/${project.id}/model`}
          leftSection={<IconCopy size={14} />}
          title="Start the next run from this one's data and settings"
          onClick={clone}
        >
          Clone
        </Button>
      )}
      {comparable && (
        <Button
          {...SMALL}
          component={Link}
          to={`/projects/${project.id}/assess?run=${run.id}&assess=Compare`}
          leftSection={<IconArrowsDiff size={14} />}
        >
          Compare
        </Button>
      )}
      {run.spec && (
        <Button {...SMALL} leftSection={<IconCode size={14} />} onClick={showCall}>
          Copy as API call
        </Button>
      )}
    </Group>
  );
}
