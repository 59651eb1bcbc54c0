import type { Study } from "../useStudy";

export function BatchMap({ study }: { study: Study }) {
  return <>{study.project.name}</>;
}
