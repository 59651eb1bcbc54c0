import { Group, Progress, Text } from "@mantine/core";

export function JobProgress({ stage, progress }: { stage: string; progress: number }) {
  return (
    <>
      <Group justify="space-between" wrap="nowrap" role="status">
        <Text fw={500}>{stage || "Waiting for a worker"}</Text>
        <Text c="dimmed">{Math.floor(100 * progress)}%</Text>
      </Group>
      <Progress size="lg" value={100 * progress} aria-label="Progress" transitionDuration={400} />
    </>
  );
}
