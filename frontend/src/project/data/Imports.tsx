import { Alert, CloseButton, Group, Paper, Progress, Text } from "@mantine/core";
import { useEffect, useRef } from "react";
import { api } from "../../api/client";
import { withoutFlags } from "../../api/problems";
import { isActive, type Study } from "../useStudy";

/** Fetching and deriving that is under way, or has failed. */
export function Imports({ study }: { study: Study }) {
  const remove = api.useMutation("delete", "/api/v1/imports/{import_id}");
  const watched = useRef(new Set<string>());
  useEffect(() => {
    for (const one of study.imports) {
      if (isActive(one)) watched.current.add(one.id);
      else if (watched.current.delete(one.id) && one.dataset_id)
        study.chooseDataset(one.dataset_id);
    }
  });
  return study.imports.map((one) => {
    const dismiss = () => remove.mutate({ params: { path: { import_id: one.id } } });
    if (one.error) {
      return (
        <Alert
          key={one.id}
          color="red"
          p="xs"
          title={one.title}
          withCloseButton
          closeButtonLabel="Dismiss"
          onClose={dismiss}
        >
          {withoutFlags(one.error)}
        </Alert>
      );
    }
    return (
      isActive(one) && (
        <Paper key={one.id} withBorder p="xs" role="status">
          <Group justify="space-between" wrap="nowrap" mb={4}>
            <Text size="sm" truncate>
              <b>{one.title}.</b> {one.stage || "Waiting for a worker"}
            </Text>
            <CloseButton size="sm" aria-label={`Cancel ${one.title}`} onClick={dismiss} />
          </Group>
          <Progress value={100 * one.progress} aria-label="Progress" />
        </Paper>
      )
    );
  });
}
