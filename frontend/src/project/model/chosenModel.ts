import type { Settings } from "../data/draft";

const USUAL_MEMBERS = ["random_forest", "gam", "maxent"];

/** `auto`, `ensemble`, or a learner's name. */
export function chosenModel({ preset, learner, ensemble }: Settings): string {
  const members = (ensemble as Settings | undefined)?.members as Settings[] | undefined;
  if (learner) return String((learner as Settings).name ?? "brt");
  if (members && (members.length || preset === "custom")) return "ensemble";
  return preset === "brt" ? "brt" : "auto";
}

/** A recipe or a search was meant for the model before, and might not suit this one. */
export function withModel(spec: Settings, name: string): Settings {
  const single = name !== "auto" && name !== "ensemble";
  const metric = (spec.tuning as Settings | undefined)?.metric;
  return {
    ...spec,
    preset: name === "auto" ? undefined : "custom",
    learner: single ? { name } : undefined,
    ensemble:
      name === "ensemble" ? { members: USUAL_MEMBERS.map((name) => ({ name })) } : undefined,
    auto: name === "auto" ? spec.auto : undefined,
    recipe: undefined,
    // The score also guides variable selection, which stays.
    tuning: name === "auto" || !metric ? undefined : { metric },
  };
}
