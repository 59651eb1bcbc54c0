import { useInfiniteQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { ALL, fetchJson, type Schemas } from "../api/client";

type Page = Schemas["Page_RunBrief_"];

/** What a project opens with, and watches while any of them is under way. */
export const NEWEST = { limit: 10 };

/** The newest runs and, once they are wanted, all the others. */
export function useAllRuns(
  { project, runs }: { project: { id: string }; runs: Page["items"] },
  wanted: boolean,
) {
  const address = `/api/v1/projects/${project.id}/runs?limit=${ALL.limit}`;
  const { data, hasNextPage, isFetching, isError, fetchNextPage } = useInfiniteQuery({
    queryKey: ["get", address],
    queryFn: ({ pageParam }) => fetchJson<Page>(`${address}&offset=${pageParam}`),
    initialPageParam: 0,
    getNextPageParam: ({ offset, limit, total }) =>
      offset + limit < total ? offset + limit : null,
    enabled: wanted && runs.length >= NEWEST.limit,
  });
  const pages = data?.pages.length;
  useEffect(() => {
    if (wanted && hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [wanted, pages, hasNextPage, isFetching, isError, fetchNextPage]);
  const older = runs.length < NEWEST.limit ? [] : (data?.pages ?? []).flatMap((one) => one.items);
  const byId = new Map([...older, ...runs].map((run) => [run.id, run]));
  return [...byId.values()].sort((a, b) => Date.parse(b.created_at) - Date.parse(a.created_at));
}
