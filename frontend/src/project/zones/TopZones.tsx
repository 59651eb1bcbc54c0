import { Button, Group, Text } from "@mantine/core";
import { withoutFlags } from "../../api/problems";
import { Section, Trouble } from "../../components/blocks";
import { DataTable } from "../../components/DataTable";
import { JobProgress } from "../../components/JobProgress";
import { useView } from "../../lib/useSearchParam";
import { NOTHING_CHOSEN, useAnalysesOf } from "../analyses/useAnalyses";
import { isActive, type Study } from "../useStudy";
import { useCount, type ZonesRequest } from "./useCount";
import "./zones.css";

const MOST_ROWS = 5;
const COLUMNS = ["Zone", "Suitable km²", "% extrapolated", "% mapped"];

/** The zones with the most suitable area, from the run's newest count. */
export function TopZones({ study }: { study: Study }) {
  const [, change] = useView();
  const { chosen, result, loaded } = useAnalysesOf(study, ["zones"]);
  const count = useCount(study);
  const editable = study.project.can_edit;
  if (!loaded || !(chosen || editable)) return null;

  function openZones(button: HTMLElement) {
    // The button is about to go. Its tab takes the focus, which also scrolls back to the top.
    const tabs = button.closest(".panel")?.querySelectorAll<HTMLElement>("[role=tab]") ?? [];
    [...tabs].find(({ textContent }) => textContent === "Zones")?.focus();
    change({ ...NOTHING_CHOSEN, predict: "Zones" });
  }

  const rows = result?.tables.find(({ id }) => id === "zones")?.rows ?? [];
  const top = rows
    .slice(0, MOST_ROWS)
    .map((row) =>
      Object.fromEntries(Object.entries(row).filter(([name]) => COLUMNS.includes(name))),
    );
  const { threshold } = (chosen?.request ?? {}) as ZonesRequest;
  const hint = [
    rows.length > MOST_ROWS && `The ${MOST_ROWS} of ${rows.length} with the most suitable area.`,
    threshold != null && `At your own threshold of ${threshold}.`,
  ];
  return (
    <Section title="km² per zone" hint={hint.filter(Boolean).join(" ")}>
      {chosen && isActive(chosen) && (
        <JobProgress stage={chosen.stage} progress={chosen.progress} />
      )}
      {chosen?.error && <Text size="sm">{withoutFlags(chosen.error)}</Text>}
      {top.length > 0 && (
        <div className="zone-rows">
          <DataTable name="km² per zone" rows={top} />
        </div>
      )}
      <Trouble error={count.error} />
      <Group gap="xs">
        {!chosen && (
          <Button
            size="xs"
            variant="default"
            loading={count.isPending}
            onClick={() => count.mutate({})}
          >
            Count by country or province
          </Button>
        )}
        {!isActive(chosen) && (
          <Button
            size="xs"
            variant="default"
            onClick={({ currentTarget }) => openZones(currentTarget)}
          >
            {result ? "See all zones on the map" : "Use my own zones"}
          </Button>
        )}
      </Group>
    </Section>
  );
}
