import { ActionIcon, Group, Paper, Select, Stack, Text } from "@mantine/core";
import { IconArrowDown, IconArrowUp, IconX } from "@tabler/icons-react";
import { useState } from "react";
import type { Settings } from "../useStudy";
import { SpecFields } from "./SpecFields";
import { kindsOf, type Field } from "./specSchema";

interface Props {
  field: Field;
  steps: Settings[];
  predictors: string[];
  onChange: (steps: Settings[]) => void;
}

export function RecipeEditor({ field, steps, predictors, onChange }: Props) {
  const kinds = kindsOf(field.items, "step");
  // Inputs keep what is being typed, so they are made anew when steps change places.
  const [moves, setMoves] = useState(0);
  const rearrange = (changed: Settings[]) => {
    setMoves(moves + 1);
    onChange(changed);
  };
  const swapped = (first: number) =>
    steps.toSpliced(first, 2, ...steps.slice(first, first + 2).reverse());
  return (
    <Stack gap="xs">
      {steps.map((step, index) => {
        const kind = kinds.find(({ value }) => value === step.step);
        const actions = [
          { name: "Move up", Icon: IconArrowUp, to: index > 0 && swapped(index - 1) },
          {
            name: "Move down",
            Icon: IconArrowDown,
            to: index + 1 < steps.length && swapped(index),
          },
          { name: "Remove", Icon: IconX, to: steps.toSpliced(index, 1) },
        ];
        return (
          kind && (
            <Paper key={`${moves} ${index}`} withBorder p="xs">
              <Group gap={2} wrap="nowrap">
                <Text size="sm" fw={600} flex={1}>
                  {index + 1}. {kind.label}
                </Text>
                {actions.map(({ name, Icon, to }) => (
                  <ActionIcon
                    key={name}
                    variant="subtle"
                    color="gray"
                    size="sm"
                    aria-label={`${name}: ${kind.label}`}
                    disabled={!to}
                    onClick={() => to && rearrange(to)}
                  >
                    <Icon size={16} />
                  </ActionIcon>
                ))}
              </Group>
              <Text size="xs" c="dimmed" mb={4}>
                {kind.field.description}
              </Text>
              <SpecFields
                field={kind.field}
                value={step}
                predictors={predictors}
                onChange={(changed) => onChange(steps.with(index, changed))}
              />
            </Paper>
          )
        );
      })}
      <Select
        key={moves}
        aria-label="Add a step"
        placeholder="Add a step…"
        searchable
        data={kinds}
        value={null}
        onChange={(step) => step && rearrange([...steps, { step }])}
      />
    </Stack>
  );
}
