import { Accordion, Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { Folds } from "../../components/Folds";
import { Sentences } from "../../components/Notes";
import { Explained } from "../../glossary/Explained";
import { counted } from "../../lib/format";
import { VerdictBadge, VERDICTS, type Verdict } from "./VerdictBadge";

type Fitness = Schemas["Fitness"];
type Use = Schemas["UseVerdict"]["use"];

const LIMITING = ["unsuitable", "caution"] as const;

function Reasons({ fitness, use }: { fitness: Fitness; use: Use }) {
  const allowing = (verdict: Verdict) =>
    fitness.findings.filter(({ allows }) => allows[use] === verdict);
  const passed = allowing("suitable").map(({ says }) => says);
  return (
    <Stack gap="xs">
      {LIMITING.flatMap((verdict) => {
        const { Icon, color, label } = VERDICTS[verdict];
        return allowing(verdict).map(({ rule, title, says, remedy }) => (
          <Group key={rule} gap={8} wrap="nowrap" align="start">
            <Icon
              size={15}
              color={`var(--mantine-color-${color}-text)`}
              aria-label={label}
              style={{ flex: "none", marginTop: 3 }}
            />
            <div>
              <Text size="sm">
                <b>{title}.</b> <Explained>{says}</Explained>
              </Text>
              <Text size="sm" c="dimmed">
                To improve: <Explained>{remedy ?? ""}</Explained>
              </Text>
            </div>
          </Group>
        ));
      })}
      <Folds
        sections={{
          [`${counted(passed.length, "check")} passed`]: passed.length > 0 && (
            <Sentences items={passed} />
          ),
        }}
      />
    </Stack>
  );
}

/** Each reviewer's last word on a use. */
function reviewed(reviews: Schemas["Review"][], use: Use) {
  const judging = reviews.filter(({ verdicts }) => verdicts[use]);
  const latest = new Map(judging.map(({ reviewer, verdicts }) => [reviewer, verdicts[use]]));
  const labels = [...new Set(latest.values())].map((own) => own && VERDICTS[own].label);
  return labels.length > 0 && `Expert review: ${labels.join("; ").toLowerCase()}`;
}

interface Props {
  fitness: Fitness | null | undefined;
  reviews: Schemas["Review"][];
  /** The reviews in full, if there is anything to show or do. */
  children?: ReactNode;
}

/** Four verdicts, with their reasons on demand. */
export function FitForUse({ fitness, reviews, children }: Props) {
  const sections = {
    "What scores cannot show": fitness && (
      <Sentences items={[...fitness.cannot_show, fitness.basis]} />
    ),
    "Expert reviews": children,
  };
  return (
    <section aria-label="Fit for use">
      <Group justify="space-between" align="baseline" mb={4}>
        <Text component="h3" fw={700}>
          Fit for use
        </Text>
        <Text size="xs" c="dimmed">
          {fitness ? "By our own rules of thumb" : "Run this older result again for verdicts"}
        </Text>
      </Group>
      {fitness && (
        <Accordion
          variant="contained"
          mb={4}
          styles={{
            item: { background: "none" },
            label: { padding: "5px 0" },
            content: { padding: "4px 10px" },
          }}
        >
          {fitness.uses.map(({ use, label, verdict, because }) => (
            <Accordion.Item key={use} value={use}>
              <Accordion.Control px={10}>
                <Group component="span" justify="space-between" wrap="nowrap" gap={6} pr={6}>
                  <Text span size="sm" fw={600}>
                    {label}
                  </Text>
                  <VerdictBadge verdict={verdict} />
                </Group>
                <Text span display="block" size="xs" c="dimmed">
                  {verdict !== "suitable" && because}
                </Text>
                <Text span display="block" size="xs" fw={600}>
                  {reviewed(reviews, use)}
                </Text>
              </Accordion.Control>
              <Accordion.Panel>
                <Reasons fitness={fitness} use={use} />
              </Accordion.Panel>
            </Accordion.Item>
          ))}
        </Accordion>
      )}
      <Folds sections={sections} />
    </section>
  );
}
