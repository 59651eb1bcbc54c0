import { Select, Stack } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { Section, Waiting } from "../../components/blocks";
import { Folds } from "../../components/Folds";
import { counted, rounded } from "../../lib/format";
import { variablesIn } from "../../lib/layers";
import { withOptions } from "../model/applicable";
import { SpecFields } from "../model/SpecFields";
import { useSpecSchema, type Field } from "../model/specSchema";
import { changesWithTime, mayThinByTime, usePreview } from "../usePreview";
import type { Study } from "../useStudy";
import { AreaChoice } from "./AreaChoice";
import { EVEN_METHODS, evenSampling } from "./sourceChoices";

type Sampling = Schemas["Sampling"];
const AMOUNT = ["background", "ratio"];
const DISTANCES = ["min_km", "max_km"];
/** The settings that each way of drawing background takes. */
const OF_METHOD: Record<string, string[]> = {
  ring: [...DISTANCES, ...AMOUNT],
  far: [...DISTANCES, ...AMOUNT],
  near: ["halving_km", ...AMOUNT],
  own: [],
};

function SamplingChoices({ study, field }: { study: Study; field: Field }) {
  const { preview } = usePreview(study);
  const asked = study.section("sampling");
  const sampling = study.integrated ? evenSampling(asked) : asked;
  const { method = "random", thin } = sampling;
  const set = (changes: Sampling) => study.set("sampling", changes);
  const files = study.datasets
    .filter(({ id }) => id !== study.dataset?.id)
    .map(({ id, name }) => ({ value: id, label: name }));
  const layers = variablesIn(study.presentLayers);
  // A setting that is in force stays in view, so that it can be cleared.
  const inForce = [...DISTANCES, "halving_km", ...AMOUNT].filter((name) => {
    const value = sampling[name as keyof Sampling];
    return value && value !== field.properties?.[name]?.default;
  });

  /** A new choice starts from settings that suit it, and forgets the last one's. */
  function change(next: Sampling) {
    if (next.thin !== thin) next = { ...next, thin_km: next.thin === "distance" ? 10 : null };
    if (next.method !== sampling.method) {
      const ring = next.method === "ring";
      next = {
        ...next,
        min_km: ring ? 20 : null,
        max_km: ring ? 200 : null,
        halving_km: null,
        bias_layer:
          next.method === "bias"
            ? (layers.find((name) => /bias|effort/i.test(name)) ?? null)
            : null,
        source: next.method === "own" ? files[0]?.value : null,
        ...(next.method === "own" && { background: undefined, ratio: null }),
      };
    }
    set(next);
  }
  const fields = (only: string[]) => (
    <SpecFields field={field} value={sampling} onChange={change} only={only} />
  );
  const drawn = preview?.background
    ? `${counted(preview.background, "point")}, shown in blue.`
    : undefined;
  return (
    <>
      <Section title="Thinning">
        {fields([
          "thin",
          ...(thin === "distance" ? ["thin_km"] : []),
          ...(mayThinByTime(study) ? ["thin_days"] : []),
        ])}
      </Section>
      {(!preview?.zeros ||
        (study.integrated && !!drawn) ||
        method !== "random" ||
        inForce.length > 0) && (
        <Section title="Background" hint={drawn}>
          {fields(["method"])}
          {method === "bias" && (
            <Select
              label="Bias layer"
              searchable
              data={layers}
              value={sampling.bias_layer ?? null}
              onChange={(bias_layer) => set({ bias_layer })}
            />
          )}
          {(method === "own" || method === "target_group") && (
            <Select
              label="File"
              placeholder={
                method === "own" ? "Upload one under Files" : "The other species in the records"
              }
              data={files}
              value={sampling.source ?? null}
              onChange={(source) => set({ source })}
            />
          )}
          <div key={method}>
            {fields([...new Set([...(OF_METHOD[method] ?? AMOUNT), ...inForce])])}
          </div>
        </Section>
      )}
    </>
  );
}

export function AreaTab({ study }: { study: Study }) {
  const fields = useSpecSchema()?.properties;
  const { preview } = usePreview(study);
  if (!fields?.sampling || !fields.layers || !fields.time) return <Waiting error={null} />;
  const size = preview?.training_km2 ? `: ${rounded(preview.training_km2)} km² with data` : "";
  const layers = study.section("layers");
  return (
    <>
      <Section
        title="Areas"
        hint="Train where the species could have reached. Map wherever you need an answer."
      >
        <AreaChoice
          study={study}
          which="training"
          label="Training area"
          result={preview?.mapped_area && preview.training_area + size}
        />
        <AreaChoice study={study} which="map" label="Mapped area" result={preview?.mapped_area} />
        <Folds
          sections={{
            "Grid and mask": (
              <Stack gap="sm">
                <Select
                  label="Grid"
                  placeholder="The one that most layers share"
                  data={variablesIn(study.usedLayers)}
                  value={layers.grid ?? null}
                  onChange={(grid) => study.set("layers", { grid })}
                />
                <SpecFields
                  field={fields.layers}
                  value={layers}
                  onChange={(changed) => study.set("layers", changed)}
                  only={["aggregate", "mask"]}
                />
              </Stack>
            ),
          }}
        />
      </Section>
      {changesWithTime(study) && (
        <Section
          title="Time"
          hint={preview?.mapped_time && `The map is of ${preview.mapped_time}.`}
        >
          <SpecFields
            field={fields.time}
            value={study.section("time")}
            onChange={(changed) => study.set("time", changed)}
          />
        </Section>
      )}
      <SamplingChoices
        study={study}
        field={
          study.integrated
            ? withOptions(fields.sampling, "method", (one) => EVEN_METHODS.includes(one))
            : fields.sampling
        }
      />
    </>
  );
}
