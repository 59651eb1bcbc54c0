import type { Study } from "../useStudy";

export function Zones({ study }: { study: Study }) {
  return <>{study.project.name}</>;
}
