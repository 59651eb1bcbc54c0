/** The one glossary. `spelt` finds a term in a sentence. */
export const TERMS = {
  presence: {
    spelt: /\bpresences?\b/i,
    means: "A record of the species at a place: someone saw, heard, caught or collected it there.",
  },
  absence: {
    spelt: /\b(?:surveyed )?absences?\b/i,
    means: "A place where someone looked for the species properly, and did not find it.",
  },
  background: {
    spelt: /\bbackground\b/i,
    means:
      "Places picked at random, to show what conditions are on offer. Nobody knows whether the species is there, so they are not absences.",
  },
  layer: {
    spelt: /\b(?:layer|predictor)s?\b/i,
    means:
      "A map of one condition, such as rainfall or height. The model learns which conditions the records share. A layer that it learns from is a predictor.",
  },
  "relative suitability": {
    spelt: /\brelative suitability\b/i,
    means:
      "A score from 0 to 1 for how much a place resembles those with records. It ranks places. It is not the chance of finding the species there.",
  },
  "probability of presence": {
    spelt: /\bprobability of presence\b/i,
    means: "The chance that a survey like yours would find the species at that place.",
  },
  "suitable area": {
    spelt: /\bsuitable\b(?<!not suitable)/i,
    means:
      "Where the model's score reaches the threshold. Conditions there suit the species, but it may never have got there, or may be gone.",
  },
  threshold: {
    spelt: /\bthresholds?\b/i,
    means:
      "The score from which a place counts as suitable. A lower one misses fewer records, and gives more km².",
  },
  extrapolated: {
    spelt: /\bextrapolat\w+|\barea of applicability\b/i,
    means:
      "Conditions there are unlike any that the model learned from, so its score is a guess. The map hatches such places. The rest is the area of applicability.",
  },
  "held-out records": {
    spelt: /\bheld[- ]out\b/i,
    means:
      "Records that were kept from the model while it learned, and then used to test it, like an exam with unseen questions.",
  },
  AUC: {
    spelt: /\bAUC\b/,
    means:
      "How often the model ranks a place with the species above one without a record. 0.5 is no better than tossing a coin, and 1 is perfect.",
  },
  MCC: {
    spelt: /\bMCC\b/,
    means: "How well the predicted classes agree with those found. 0 is chance, and 1 is perfect.",
  },
  "Boyce index": {
    spelt: /\bBoyce(?: index)?\b/,
    means:
      "Whether records get more frequent as the score rises. 1 is ideal, and 0 is no relation.",
  },
  "rank correlation": {
    spelt: /\brank correlation\b/i,
    means:
      "Whether sites with higher predictions had more. 1 is the perfect order, and 0 is chance.",
  },
  interval: {
    spelt: /\bintervals?\b/i,
    means:
      "The span in which a figure probably lies. A wide one means that other records could have given quite another answer.",
  },
  "training area": {
    spelt: /\btraining area\b/i,
    means: "The region that the model learns from. By default it is the records' surroundings.",
  },
  fold: {
    spelt: /\b(?:folds|blocks)\b/i,
    means:
      "For testing, the records are split into folds, usually by blocks of the map. The model learns from some and is tested on the others.",
  },
  zone: {
    spelt: /\bzones?\b/i,
    means: "An area that you want figures for, such as a reserve, a management unit or a province.",
  },
  refugia: {
    spelt: /\brefugi(?:a|um)\b/i,
    means: "Places that are suitable now, and stay so under every scenario.",
  },
  scenario: {
    spelt: /\bscenarios?\b/i,
    means: "Layers for one possible future, such as the climate of 2070 with high emissions.",
  },
  GBIF: {
    spelt: /\bGBIF\b/,
    means:
      "The Global Biodiversity Information Facility, which pools records from museums, surveys and volunteers.",
  },
};

export type TermName = keyof typeof TERMS;

const NAMES = Object.keys(TERMS) as TermName[];
const ANY = new RegExp(`(${NAMES.map((name) => TERMS[name].spelt.source).join("|")})`, "i");

/** The text in pieces, of which each term's first mention carries its name. */
export function withTerms(text: string): { words: string; term?: TermName }[] {
  const met = new Set<TermName>();
  return text.split(ANY).map((words, at) => {
    const term =
      at % 2 ? NAMES.find((name) => TERMS[name].spelt.exec(words)?.[0] === words) : undefined;
    if (!term || met.has(term)) return { words };
    met.add(term);
    return { words, term };
  });
}
