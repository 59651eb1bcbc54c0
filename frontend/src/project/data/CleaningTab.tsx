import { Button, Group, Pill, SegmentedControl, SimpleGrid, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { http, unwrap, type Schemas } from "../../api/client";
import { Rows, Section, Waiting } from "../../components/blocks";
import { TextSetting } from "../../components/TextSetting";
import { save } from "../../lib/files";
import { count, counted } from "../../lib/format";
import { requestOf, usePreview } from "../usePreview";
import type { Study } from "../useStudy";
import { AttributeFilters } from "./AttributeFilters";

type Preview = Schemas["PreviewRead"];
const ACTIONS = [
  { value: "keep", label: "Keep" },
  { value: "drop", label: "Leave out" },
];

function Funnel({ study, preview }: { study: Study; preview: Preview }) {
  const request = {
    params: { path: { project_id: study.project.id } },
    body: requestOf(study),
    parseAs: "blob",
  } as const;
  const download = useMutation({
    mutationFn: async () =>
      save(
        await unwrap(http.POST("/api/v1/projects/{project_id}/excluded-rows", request)),
        "excluded.csv",
      ),
  });
  const lost = Object.entries(preview.left_out);
  return (
    <Section title="Every row" hint="Nothing is deleted from your file.">
      <Rows
        head={["Rows", "Number"]}
        body={[
          [<b>Read</b>, <b>{count(preview.read)}</b>],
          ...lost.map(([reason, rows]) => [`Left out: ${reason}`, `−${count(rows)}`]),
          [<b>Used</b>, <b>{count(preview.presences + preview.zeros)}</b>],
        ]}
      />
      {lost.length > 0 && (
        <Button
          variant="subtle"
          size="compact-sm"
          w="fit-content"
          leftSection={<IconDownload size={16} />}
          loading={download.isPending}
          onClick={() => download.mutate()}
        >
          The rows left out, with their reasons
        </Button>
      )}
    </Section>
  );
}

function Checks({ study, preview }: { study: Study; preview: Preview }) {
  const { checks = {} } = study.section("cleaning");
  const hint = preview.checks.length
    ? "Click a record on the map to decide for it alone."
    : "No check has flagged a record.";
  return (
    <Section title="Checks" hint={hint}>
      {preview.checks.map(({ check, label, help, action, flagged }) => (
        <Group key={check} className="row-choice" wrap="nowrap" gap="xs">
          <div style={{ flex: 1 }}>
            <Text size="sm" fw={500}>
              {label.charAt(0).toUpperCase() + label.slice(1)} ({count(flagged)})
            </Text>
            <Text size="xs" c="dimmed">
              {help}
            </Text>
          </div>
          <SegmentedControl
            size="xs"
            flex="none"
            aria-label={label}
            data={ACTIONS}
            value={checks[check] ?? action}
            onChange={(chosen) =>
              study.set("cleaning", { checks: { ...checks, [check]: chosen as typeof action } })
            }
          />
        </Group>
      ))}
    </Section>
  );
}

function Places({ study }: { study: Study }) {
  const { inside, outside = [], exclude_rows = [], keep_rows = [] } = study.section("cleaning");
  const choices: [unknown, string, Schemas["Cleaning"]][] = [
    [inside, "Only within a polygon", { inside: null }],
    [outside.length, `Not within ${counted(outside.length, "polygon")}`, { outside: [] }],
    [
      exclude_rows.length,
      `${counted(exclude_rows.length, "row")} left out by hand`,
      { exclude_rows: [] },
    ],
    [keep_rows.length, `${counted(keep_rows.length, "row")} kept by hand`, { keep_rows: [] }],
  ];
  return (
    <>
      <Group gap="xs" grow>
        <Button size="xs" variant="default" onClick={() => study.draw("inside")}>
          Draw what to keep
        </Button>
        <Button size="xs" variant="default" onClick={() => study.draw("outside")}>
          Draw what to leave out
        </Button>
      </Group>
      <Pill.Group>
        {choices
          .filter(([made]) => made)
          .map(([, label, undone]) => (
            <Pill
              key={label}
              withRemoveButton
              removeButtonProps={{
                "aria-label": `Undo: ${label}`,
                "aria-hidden": false,
                tabIndex: 0,
              }}
              onRemove={() => study.set("cleaning", undone)}
            >
              {label}
            </Pill>
          ))}
      </Pill.Group>
    </>
  );
}

export function CleaningTab({ study }: { study: Study }) {
  const { preview, error } = usePreview(study);
  const { dataset } = study;
  if (!dataset?.info) return <Text size="sm">Add records under Files first.</Text>;
  const cleaning = study.section("cleaning");
  return (
    <>
      {preview && <Checks study={study} preview={preview} />}
      {preview ? <Funnel study={study} preview={preview} /> : !error && <Waiting error={null} />}
      <Section title="Filters">
        {dataset.info.date_column && (
          <SimpleGrid cols={2} spacing="xs">
            <TextSetting
              label="From"
              placeholder="1990 or 1990-06-30"
              value={cleaning.date_from}
              onChange={(date_from) => study.set("cleaning", { date_from })}
            />
            <TextSetting
              label="To"
              value={cleaning.date_to}
              onChange={(date_to) => study.set("cleaning", { date_to })}
            />
          </SimpleGrid>
        )}
        <AttributeFilters study={study} dataset={dataset} />
        {dataset.info.x_column && <Places study={study} />}
      </Section>
    </>
  );
}
