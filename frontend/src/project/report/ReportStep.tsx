import { Exports } from "../exports/Exports";
import { RunPanel } from "../result/RunPanel";
import type { Study } from "../useStudy";

export function ReportStep({ study }: { study: Study }) {
  return (
    <RunPanel title="Report" study={study}>
      {() => <Exports study={study} />}
    </RunPanel>
  );
}
