import type { Study } from "../useStudy";

export function Exports({ study }: { study: Study }) {
  return <>{study.project.name}</>;
}
