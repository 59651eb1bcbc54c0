import { Pagination, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { fetchJson, type Schemas } from "../api/client";
import { when } from "../lib/format";
import { Rows, Waiting } from "./blocks";

export function AuditLog({ url, pageSize }: { url: string; pageSize: number }) {
  const [page, setPage] = useState(1);
  const address = `${url}?limit=${pageSize}&offset=${(page - 1) * pageSize}`;
  const { data, error } = useQuery({
    queryKey: [address],
    queryFn: () => fetchJson<Schemas["Page_EventRead_"]>(address),
    placeholderData: keepPreviousData,
  });
  if (!data) return <Waiting error={error} />;
  const body = data.items.map((event) => [
    <>
      {event.actor}
      <Text size="xs" c="dimmed" style={{ whiteSpace: "nowrap" }}>
        {when(event.created_at)}
      </Text>
    </>,
    event.action,
    <span style={{ overflowWrap: "anywhere" }}>{event.subject}</span>,
  ]);
  return (
    <>
      <Rows head={["Who", "Did", "What"]} body={body} />
      <Pagination
        size="sm"
        hideWithOnePage
        withControls={false}
        total={Math.ceil(data.total / pageSize)}
        value={page}
        onChange={setPage}
      />
    </>
  );
}
