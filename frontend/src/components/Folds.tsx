import { Accordion } from "@mantine/core";
import { IconChevronRight } from "@tabler/icons-react";
import type { ReactNode } from "react";

/** Details that open on demand, by their titles. Those without content are left out. */
export function Folds({ sections }: { sections: Record<string, ReactNode> }) {
  return (
    <Accordion
      variant="unstyled"
      chevronPosition="left"
      className="folds"
      chevron={<IconChevronRight size={16} />}
    >
      {Object.entries(sections).map(
        ([title, content]) =>
          content && (
            <Accordion.Item key={title} value={encodeURIComponent(title)}>
              <Accordion.Control px={0} fz="sm">
                {title}
              </Accordion.Control>
              <Accordion.Panel>{content}</Accordion.Panel>
            </Accordion.Item>
          ),
      )}
    </Accordion>
  );
}
