import {
  Button,
  Group,
  NativeSelect,
  Paper,
  SimpleGrid,
  Stack,
  Text,
  Textarea,
} from "@mantine/core";
import { useState, type ReactNode } from "react";
import { ALL, api, type Schemas } from "../../api/client";
import { DeleteButton, Trouble } from "../../components/blocks";
import { Form } from "../../components/Form";
import { when } from "../../lib/format";
import { FitForUse } from "./FitForUse";
import { VerdictBadge, VERDICTS, type Verdict } from "./VerdictBadge";

const USES = [
  ["surveys", "Guiding surveys"],
  ["range", "Estimating range"],
  ["sites", "Choosing sites"],
  ["forecast", "Forecasting"],
] as const;
const CHOICES = [
  { value: "", label: "No opinion" },
  ...Object.entries(VERDICTS).map(([value, { label }]) => ({ value, label })),
];

export function ReviewCard({ review, action }: { review: Schemas["Review"]; action?: ReactNode }) {
  const { reviewer, reviewed_at, verdicts, comment } = review;
  return (
    <Paper withBorder p="xs">
      <Stack gap={4}>
        <Group justify="space-between" wrap="nowrap">
          <Text size="sm">
            <b>{reviewer}</b>, {when(reviewed_at)}
          </Text>
          {action}
        </Group>
        {USES.map(
          ([use, label]) =>
            verdicts[use] && (
              <Group key={use} justify="space-between" fz="sm">
                {label}
                <VerdictBadge verdict={verdicts[use]} />
              </Group>
            ),
        )}
        <Text
          size="sm"
          c={comment === null ? "dimmed" : undefined}
          style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}
        >
          {comment ?? "Any comment is withheld, as it could name places."}
        </Text>
      </Stack>
    </Paper>
  );
}

function ReviewForm({ runId }: { runId: string }) {
  const create = api.useMutation("post", "/api/v1/runs/{run_id}/reviews");
  const [empty, setEmpty] = useState(false);
  function submit(field: (name: string) => string, form: HTMLFormElement) {
    const given = USES.filter(([use]) => field(use));
    setEmpty(!given.length);
    if (!given.length) return;
    const verdicts = Object.fromEntries(given.map(([use]) => [use, field(use) as Verdict]));
    create.mutate(
      { params: { path: { run_id: runId } }, body: { verdicts, comment: field("comment") } },
      { onSuccess: () => form.reset() },
    );
  }
  return (
    <Form onSubmit={submit}>
      <Text size="sm" c="dimmed">
        Your review is signed and dated, and stands beside the computed verdicts. Shared links show
        its verdicts, but not your name or comment.
      </Text>
      <SimpleGrid cols={2} spacing="xs">
        {USES.map(([use, label]) => (
          <NativeSelect key={use} name={use} label={label} size="xs" data={CHOICES} />
        ))}
      </SimpleGrid>
      <Textarea name="comment" label="Comment" size="xs" rows={3} maxLength={5000} />
      <Trouble error={empty && "Give a verdict on at least one use."} />
      <Button type="submit" variant="default" loading={create.isPending}>
        Record my review
      </Button>
    </Form>
  );
}

/** A run's verdicts, with the reviews that its project's editors add. */
export function ReviewedFitness({ run, editable }: { run: Schemas["RunRead"]; editable: boolean }) {
  const path = { run_id: run.id };
  const { data, error } = api.useQuery("get", "/api/v1/runs/{run_id}/reviews", {
    params: { path, query: ALL },
  });
  const remove = api.useMutation("delete", "/api/v1/runs/{run_id}/reviews/{review_id}");
  const reviews = data?.items ?? [];
  const deleting = ({ id, reviewer }: Schemas["ReviewRead"]) => (
    <DeleteButton
      name={`the review by ${reviewer}`}
      onDelete={() => remove.mutate({ params: { path: { ...path, review_id: id } } })}
    />
  );
  return (
    <FitForUse fitness={run.summary?.fitness} reviews={reviews}>
      {(editable || reviews.length > 0 || !!error) && (
        <Stack gap="xs">
          <Trouble error={error} />
          {reviews.map((one) => (
            <ReviewCard key={one.id} review={one} action={one.can_delete && deleting(one)} />
          ))}
          {editable && <ReviewForm runId={run.id} />}
        </Stack>
      )}
    </FitForUse>
  );
}
