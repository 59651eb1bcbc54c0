import {
  ActionIcon,
  Alert,
  Button,
  Center,
  CopyButton,
  Loader,
  Stack,
  Table,
  Text,
  TextInput,
  Title,
} from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconAlertTriangle, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { explain } from "../api/problems";

export function Section({
  title,
  hint,
  children,
}: {
  title: string;
  hint?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <Stack component="section" gap="xs">
      <div>
        <Title order={3} size="h5">
          {title}
        </Title>
        {hint && (
          <Text size="sm" c="dimmed">
            {hint}
          </Text>
        )}
      </div>
      {children}
    </Stack>
  );
}

export function Panel({
  title,
  footer,
  children,
}: {
  title: string;
  footer?: ReactNode;
  children: ReactNode;
}) {
  return (
    <main className="panel">
      <div className="scrolls" key={title}>
        <Stack px="lg" py="md" gap="md">
          <Title order={2} size="h3">
            {title}
          </Title>
          {children}
        </Stack>
      </div>
      {footer}
    </main>
  );
}

export function Trouble({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <Alert color="red" p="sm" icon={<IconAlertTriangle size={18} />}>
      {typeof error === "string" ? error : explain(error)}
    </Alert>
  );
}

/** What to show in place of data that have not come. */
export function Waiting({ error }: { error: unknown }) {
  return <Center p="xl">{error ? <Trouble error={error} /> : <Loader />}</Center>;
}

export function Rows({ head, body }: { head: string[]; body: ReactNode[][] }) {
  return (
    <Table.ScrollContainer minWidth={0} type="native" tabIndex={0}>
      <Table fz="sm" horizontalSpacing={8} data={{ head, body }} />
    </Table.ScrollContainer>
  );
}

export function Copyable({ label, value }: { label: string; value: string }) {
  const copy = (
    <CopyButton value={value}>
      {({ copied, copy }) => (
        <Button size="compact-xs" variant="light" onClick={copy}>
          {copied ? "Copied" : "Copy"}
        </Button>
      )}
    </CopyButton>
  );
  return (
    <TextInput
      label={label}
      value={value}
      readOnly
      onFocus={(event) => event.target.select()}
      rightSection={copy}
      rightSectionWidth={72}
    />
  );
}

export function confirm(title: string, consequence: string, verb: string, onConfirm: () => void) {
  modals.openConfirmModal({
    title,
    children: <Text size="sm">{consequence}</Text>,
    labels: { confirm: verb, cancel: "Keep" },
    confirmProps: { color: "red" },
    onConfirm,
  });
}

export function DeleteButton({ name, onDelete }: { name: string; onDelete: () => void }) {
  const ask = () => confirm(`Delete “${name}”?`, "This cannot be undone.", "Delete", onDelete);
  return (
    <ActionIcon variant="subtle" color="gray" aria-label={`Delete ${name}`} onClick={ask}>
      <IconTrash size={16} />
    </ActionIcon>
  );
}

export function RowButton({ onClick, children }: { onClick: () => void; children: string }) {
  return (
    <Button size="compact-xs" variant="default" onClick={onClick}>
      {children}
    </Button>
  );
}
