import { Button, Group } from "@mantine/core";
import { IconExternalLink, IconFileText } from "@tabler/icons-react";
import { withoutFlags } from "../../api/problems";
import { Trouble } from "../../components/blocks";
import { useAnalysesOf } from "../analyses/useAnalyses";
import { isActive, type Study } from "../useStudy";
import { useReports } from "./useReports";

export function OpenReport({ url }: { url: string }) {
  return (
    <Button component="a" href={url} target="_blank" rightSection={<IconExternalLink size={16} />}>
      Open the report
    </Button>
  );
}

/** The run's newest report, one click from its result. */
export function ReportButton({ study, runId }: { study: Study; runId: string }) {
  const { reports, write, url } = useReports(study, runId, { turnsToNew: false });
  const [zones] = useAnalysesOf(study, ["zones"]).listed;
  const { chosen, loaded } = reports;
  const lacksZones =
    !!chosen && zones?.status === "succeeded" && zones.created_at > chosen.created_at;
  const waiting = isActive(chosen) || (!chosen && isActive(zones));
  if (!loaded) return null;
  return (
    <>
      <Group gap="xs" grow>
        {url && <OpenReport url={url} />}
        {study.project.can_edit && (!url || lacksZones) && (
          <Button
            variant="default"
            leftSection={<IconFileText size={16} />}
            disabled={waiting || write.isPending}
            onClick={() => write.mutate({})}
          >
            {waiting ? "The report is on its way…" : url ? "Add the new zones" : "Write the report"}
          </Button>
        )}
      </Group>
      <Trouble error={write.error ?? (chosen?.error && withoutFlags(chosen.error))} />
    </>
  );
}
