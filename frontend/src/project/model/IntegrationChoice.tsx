import { Switch } from "@mantine/core";
import { Section } from "../../components/blocks";
import type { Study } from "../useStudy";

export function IntegrationChoice({ study }: { study: Study }) {
  const { kindsDiffer, integrated, files, dataset } = study;
  if (!dataset?.info?.x_column) return null;
  if (kindsDiffer) {
    return (
      <Section
        title={`One model of ${files.length} sources`}
        hint="Your files are of different kinds, so they are integrated. Each one's settings are under Data."
      />
    );
  }
  return (
    <Switch
      label="Integrated model"
      description={
        files.length > 1
          ? "Keeps each file apart as a source, in place of merging them."
          : "A statistical model with a spatial field. It can map the records even without layers."
      }
      checked={integrated}
      onChange={({ target }) => study.set("integration", { integrate: target.checked || null })}
    />
  );
}
