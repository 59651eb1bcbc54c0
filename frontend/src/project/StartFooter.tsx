import { Button, Stack, Text } from "@mantine/core";
import { IconPlayerPlayFilled } from "@tabler/icons-react";
import type { ComponentProps } from "react";
import { Trouble } from "../components/blocks";

interface Props {
  label: string;
  status: string;
  /** Shown in place of the status. */
  problem: ComponentProps<typeof Trouble>["error"];
  disabled: boolean;
  loading: boolean;
  onClick: () => void;
}

export function StartFooter({ label, status, problem, ...button }: Props) {
  return (
    <Stack className="panel-footer" p="md" gap="xs">
      {problem ? (
        <Trouble error={problem} />
      ) : (
        <Text size="xs" c="dimmed" role="status">
          {status}
        </Text>
      )}
      <Button size="md" leftSection={<IconPlayerPlayFilled size={16} />} {...button}>
        {label}
      </Button>
    </Stack>
  );
}
