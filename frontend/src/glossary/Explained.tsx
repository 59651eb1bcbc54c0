import { Popover, Text } from "@mantine/core";
import { getHotkeyHandler } from "@mantine/hooks";
import { useState } from "react";
import "./term.css";
import { TERMS, withTerms, type TermName } from "./terms";

/** Opens by click, tap, Enter or Space. Escape, or a click elsewhere, closes it. */
function Term({ name, children }: { name: TermName; children: string }) {
  const [opened, setOpened] = useState(false);
  const toggle = () => setOpened(!opened);
  return (
    <Popover
      opened={opened}
      onChange={setOpened}
      width={290}
      shadow="md"
      withArrow
      trapFocus
      returnFocus
    >
      <Popover.Target>
        {/* A real button cannot break across lines, and would leave its paragraph ragged. */}
        <span
          role="button"
          tabIndex={0}
          className="term"
          onClick={toggle}
          onKeyDown={getHotkeyHandler([
            ["Enter", toggle],
            ["Space", toggle],
          ])}
        >
          {children}
        </span>
      </Popover.Target>
      <Popover.Dropdown p="sm">
        <Text size="sm">
          <b>
            {name[0]?.toUpperCase()}
            {name.slice(1)}.
          </b>{" "}
          {TERMS[name].means}
        </Text>
      </Popover.Dropdown>
    </Popover>
  );
}

/** Text whose terms from the glossary can be asked about, where they stand. */
export function Explained({ children }: { children: string }) {
  return withTerms(children).map(({ words, term }, at) =>
    term ? (
      <Term key={at} name={term}>
        {words}
      </Term>
    ) : (
      words
    ),
  );
}
