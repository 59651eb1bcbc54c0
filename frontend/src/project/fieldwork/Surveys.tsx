import type { Study } from "../useStudy";

export function Surveys({ study }: { study: Study }) {
  return <>{study.project.name}</>;
}
