import { Progress, Text } from "@mantine/core";
import { api } from "../api/client";
import { RowButton, Rows, Section, Trouble, Waiting } from "../components/blocks";
import { bytes, count, duration, when } from "../lib/format";

const LIVE = { refetchInterval: 2000 };

export function Operation() {
  const { data: status, error } = api.useQuery("get", "/api/v1/admin/status", {}, LIVE);
  const jobs = api.useQuery("get", "/api/v1/admin/jobs", {}, LIVE).data;
  const cancel = api.useMutation("post", "/api/v1/admin/jobs/{job_id}/cancel");
  if (!status || !jobs) return <Waiting error={error} />;

  const { disk_free_bytes: free, disk_total_bytes: total, oldest_queued_seconds: wait } = status;
  const tally = Object.entries(status.jobs)
    .map(([name, number]) => `${count(number)} ${name}`)
    .join(" · ");
  const body = jobs.items.map((job) => [
    job.username,
    `${job.kind}${job.long ? " (long)" : ""}`,
    job.status === "running"
      ? `${Math.floor(100 * job.progress)}%, attempt ${job.attempts}`
      : job.status,
    job.worker ?? "–",
    when(job.created_at),
    job.kind === "run" && (
      <RowButton onClick={() => cancel.mutate({ params: { path: { job_id: job.id } } })}>
        Cancel
      </RowButton>
    ),
  ]);
  return (
    <>
      <Trouble
        error={!status.broker_answers && "The broker is not answering, so no job can start."}
      />
      <Section
        title="Queue"
        hint={tally + (wait ? `. The oldest has waited ${duration(wait)}.` : "")}
      >
        <Trouble
          error={
            wait > 30 &&
            !status.jobs.running &&
            "Jobs are waiting and none is running. Check that a worker is up."
          }
        />
        {body.length ? (
          <Rows head={["User", "Job", "State", "Worker", "Queued", ""]} body={body} />
        ) : (
          <Text size="sm">Nothing is running or waiting.</Text>
        )}
        {jobs.total > body.length && (
          <Text size="sm">And {count(jobs.total - body.length)} more.</Text>
        )}
      </Section>
      <Section
        title="Disk"
        hint={`${bytes(free)} free of ${bytes(total)}. Rangecast stores ${bytes(status.stored_bytes)}, of which the library is ${bytes(status.library_bytes)}.`}
      >
        <Progress
          size="lg"
          value={100 * (1 - free / total)}
          color={free < total / 10 ? "red" : undefined}
          aria-label="Disk used"
        />
      </Section>
      <Text size="sm" c="dimmed">
        Rangecast {status.version} · Database: {status.database} · Broker: {status.broker}
      </Text>
    </>
  );
}
