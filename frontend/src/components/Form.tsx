import { Stack } from "@mantine/core";
import type { ReactNode } from "react";

interface Props {
  /** Gets a reader of the named fields. */
  onSubmit: (field: (name: string) => string, form: HTMLFormElement) => void;
  children: ReactNode;
}

export function Form({ onSubmit, children }: Props) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const values = new FormData(event.currentTarget);
        onSubmit((name) => String(values.get(name) ?? ""), event.currentTarget);
      }}
    >
      <Stack gap="sm">{children}</Stack>
    </form>
  );
}
