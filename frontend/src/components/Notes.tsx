import { Alert, List } from "@mantine/core";
import { withoutFlags } from "../api/problems";
import { Explained } from "../glossary/Explained";

export function Sentences({ items }: { items: string[] }) {
  return (
    <List size="sm" spacing={4}>
      {items.map((item) => (
        <List.Item key={item}>
          <Explained>{withoutFlags(item)}</Explained>
        </List.Item>
      ))}
    </List>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  if (!notes.length) return null;
  return (
    <Alert color="yellow" title="Keep in mind" p="sm">
      <Sentences items={notes} />
    </Alert>
  );
}
