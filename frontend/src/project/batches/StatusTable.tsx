import { Anchor, Button, Group, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useMemo } from "react";
import { Link } from "react-router";
import type { Schemas } from "../../api/client";
import { withoutFlags } from "../../api/problems";
import { Section, Trouble } from "../../components/blocks";
import { DataTable } from "../../components/DataTable";
import { extrapolated, rounded } from "../../lib/format";
import { useSearchParam } from "../../lib/useSearchParam";
import { VERDICTS } from "../fitness/VerdictBadge";

type Species = Schemas["SpeciesRead"];

const STATES = {
  queued: "Waiting",
  running: "Running",
  succeeded: "Done",
  failed: "Failed",
  cancelled: "Cancelled",
};
const USES = {
  sites: "For sites",
  range: "For range",
  surveys: "For surveys",
  forecast: "For forecasts",
};
const BRIEFLY = {
  suitable: VERDICTS.suitable.label,
  caution: "Caution",
  unsuitable: VERDICTS.unsuitable.label,
};

function rowOf({ species, status, figures }: Species) {
  const verdicts = Object.entries(USES).map(([use, heading]) => {
    const verdict = figures?.verdicts[use];
    return [heading, verdict ? BRIEFLY[verdict] : null] as const;
  });
  const { range_km2: km2, extrapolated_share: beyond } = figures ?? {};
  return {
    Species: species,
    Status: STATES[status],
    "km²": km2 == null ? null : Number(km2.toPrecision(3)),
    ...Object.fromEntries(verdicts.slice(0, 2)),
    "% extrapolated": beyond == null ? null : 100 * beyond,
    Presences: figures?.presences ?? null,
    AUC: figures ? Number(figures.auc.toFixed(2)) : null,
    ...Object.fromEntries(verdicts.slice(2)),
  };
}

function Chosen({ one, projectId }: { one: Species; projectId: string }) {
  if (one.reason) return <Trouble error={`${one.species}: ${withoutFlags(one.reason)}`} />;
  const { range_km2: km2, area, extrapolated_share: beyond } = one.figures ?? {};
  return (
    <Text size="sm">
      {km2 != null && `${rounded(km2)} km² of ${area} (${extrapolated(beyond)}). `}
      <Anchor component={Link} to={`/projects/${projectId}/predict?run=${one.run_id}`} inherit>
        Open the result of {one.species}
      </Anchor>
    </Text>
  );
}

export function StatusTable({ batch }: { batch: Schemas["BatchRead"] }) {
  const [chosen, choose] = useSearchParam("species");
  const rows = useMemo(() => batch.species.map(rowOf), [batch.species]);
  const one = batch.species.find(({ species }) => species === chosen);
  const failures = batch.species.flatMap(({ species, reason }) =>
    reason ? [{ Species: species, Reason: withoutFlags(reason) }] : [],
  );
  return (
    <>
      <Section
        title="Each species"
        hint="With what its model is fit for. Choose one to see its range."
      >
        <DataTable name="Each species" rows={rows} link={{ chosen, choose }} />
        {one && <Chosen one={one} projectId={batch.project_id} />}
        <Group>
          <Button
            component="a"
            href={`/api/v1/batches/${batch.id}/status.csv`}
            download
            size="xs"
            variant="default"
            leftSection={<IconDownload size={14} />}
          >
            status.csv
          </Button>
        </Group>
      </Section>
      {failures.length > 0 && (
        <Section title="Why some failed">
          <DataTable name="Why some failed" rows={failures} />
        </Section>
      )}
    </>
  );
}
