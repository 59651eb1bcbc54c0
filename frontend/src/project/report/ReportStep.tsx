import { Text } from "@mantine/core";
import { Exports } from "../exports/Exports";
import { RunPanel } from "../result/RunPanel";
import type { Study } from "../useStudy";
import { Protocol } from "./Protocol";
import { Reports } from "./Reports";

export function ReportStep({ study }: { study: Study }) {
  const { can_see_locations, can_edit } = study.project;
  return (
    <RunPanel title="Report" study={study}>
      {(run) => (
        <>
          {can_see_locations ? (
            <>
              <Reports key={`reports ${run.id}`} study={study} runId={run.id} />
              <Protocol key={`protocol ${run.id}`} runId={run.id} editable={can_edit} />
            </>
          ) : (
            <Text size="sm">
              Reports show maps in full detail, so only the editors of this sensitive project can
              see them.
            </Text>
          )}
          <Exports study={study} />
        </>
      )}
    </RunPanel>
  );
}
