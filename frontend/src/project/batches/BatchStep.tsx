import type { Study } from "../useStudy";

export function BatchStep({ study }: { study: Study }) {
  return <>{study.project.name}</>;
}
