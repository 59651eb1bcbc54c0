import { Alert, Button, Stack, Text } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { Rows, Section } from "../../components/blocks";
import { amount, score } from "../../lib/format";
import { useSpecSchema } from "../model/specSchema";
import { useAssessment } from "./useCut";
import { useRunAgain } from "./useRunAgain";

type Run = Schemas["RunRead"];

function useTerms(run: Run) {
  const all = useSpecSchema()?.properties?.spatial?.properties?.term?.["x-options"] ?? [];
  const terms = all.filter(({ value }) => value !== "none");
  return { terms, used: terms.find(({ value }) => value === run.spec?.spatial?.term) };
}

/** Offers the terms that the run lacks, if its errors are alike at nearby places. */
export function SpatialRemedies({ run }: { run: Run }) {
  const residuals = useAssessment(run).data?.residuals;
  const { terms, used } = useTerms(run);
  const again = useRunAgain(run);
  if (!residuals?.autocorrelated || run.summary?.integration) return null;
  const offer = ({ value, label, help }: (typeof terms)[number]) => (
    <div key={value}>
      <Button
        size="xs"
        variant="default"
        disabled={again.pending}
        onClick={() => again.start({ spatial: { term: value } })}
      >
        Run again with a {label.toLowerCase()}
      </Button>
      <Text size="xs" c="dimmed" mt={2}>
        {help}
      </Text>
    </div>
  );
  return (
    <Alert color="yellow" p="sm" role="note">
      <Stack gap="xs">
        <Text size="sm">
          The model {used && "still "}errs the same way at nearby places, so it misses something. A
          spatial term can fill that in near your records. It does not always help: the new run is
          scored with and without it.
        </Text>
        {terms.filter((term) => term !== used).map(offer)}
      </Stack>
    </Alert>
  );
}

const PRESENCE_SCORES = { auc: "AUC", tss: "TSS", log_loss: "Log loss" };

export function WithAndWithout({ run, summary }: { run: Run; summary: Schemas["Summary"] }) {
  const { used } = useTerms(run);
  const { model, quantity } = summary;
  const free = model.coordinate_free;
  if (!used || !free) return null;
  const whole = model.leaderboard.find(({ whole, label }) => whole && label !== free.label);
  const ofQuantity = (quantity?.scores ?? []).map(({ metric, label, test }) => [
    label,
    amount(test),
    amount(quantity?.coordinate_free?.find((one) => one.metric === metric)?.test),
  ]);
  const ofPresence = Object.entries(PRESENCE_SCORES).map(([metric, label]) => [
    label,
    score(whole?.scores[metric]),
    score(free.scores[metric]),
  ]);
  return (
    <Section
      title={`With and without the ${used.label.toLowerCase()}`}
      hint="On the same held-out records. Keep the term only if it clearly helps. Errors, deviance and loss are better when lower, and the rest when higher."
    >
      <Rows head={["Score", "With", "Without"]} body={[...ofQuantity, ...ofPresence]} />
    </Section>
  );
}
