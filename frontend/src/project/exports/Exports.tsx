import { Text } from "@mantine/core";
import type { Study } from "../useStudy";
import { Bundle } from "./Bundle";
import { GisFiles } from "./GisFiles";
import { PrintMap } from "./PrintMap";

export function Exports({ study }: { study: Study }) {
  const { run, project } = study;
  if (!run?.summary) return null;
  const visible = run.files.some(({ name }) => name.endsWith(".tif"));
  return (
    <>
      {visible && <PrintMap key={`print ${run.id}`} study={study} run={run} />}
      {visible && <GisFiles key={`gis ${run.id}`} study={study} run={run} />}
      {project.can_see_locations ? (
        <Bundle key={`bundle ${run.id}`} study={study} run={run} />
      ) : (
        <Text size="sm" c="dimmed">
          Polygons and bundles could show where the records are, so they stay with the editors.
        </Text>
      )}
    </>
  );
}
