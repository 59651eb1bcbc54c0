import { Container, Stack, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

/** Names the browser's tab, most particular part first. */
export function usePageTitle(...parts: (string | undefined)[]) {
  useDocumentTitle([...parts.filter(Boolean), "Rangecast"].join(" · "));
}

/** A page without a map. */
export function Page({ title, children }: { title: string; children: ReactNode }) {
  usePageTitle(title);
  return (
    <main className="scrolls">
      <Container size={860} py="xl">
        <Stack gap="xl">
          <Title order={2}>{title}</Title>
          {children}
        </Stack>
      </Container>
    </main>
  );
}
