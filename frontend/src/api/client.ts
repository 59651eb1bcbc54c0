import { MutationCache, QueryCache, QueryClient } from "@tanstack/react-query";
import { notifications } from "@mantine/notifications";
import createFetchClient from "openapi-fetch";
import createClient from "openapi-react-query";
import type { Readable } from "openapi-typescript-helpers";
import { watchConnection } from "./connection";
import { explain, isProblem } from "./problems";
import type { components, paths } from "./schema";

type Declared = components["schemas"];
/** As the client returns them, with tuples widened to arrays. */
export type Schemas = { [Name in keyof Declared]: Readable<Declared[Name]> };
export const SESSION_KEY = ["get", "/api/v1/session"];

export const http = createFetchClient<paths>();
export const api = createClient(http);

function recheckSession(error: unknown) {
  if (isProblem(error) && error.status === 401) {
    void queries.invalidateQueries({ queryKey: SESSION_KEY }, { cancelRefetch: false });
  }
}

const mayPass = (error: unknown) => !!error && !(isProblem(error) && error.status < 500);

/** A page mends itself once the server is back. */
export const retryDelay = (error: unknown) => mayPass(error) && 3000;

export const queries: QueryClient = new QueryClient({
  defaultOptions: {
    // The server may be on this very machine, so being offline is no reason to wait.
    queries: {
      networkMode: "always",
      retry: (count, error) => count < 1 && mayPass(error),
      refetchInterval: ({ state }) => retryDelay(state.error),
    },
    mutations: { networkMode: "always" },
  },
  queryCache: new QueryCache({
    onError: (error, query) => {
      if (query.queryKey[1] !== SESSION_KEY[1]) recheckSession(error);
    },
  }),
  mutationCache: new MutationCache({
    // Any change may show anywhere. What cannot change is marked "static", and is left alone.
    onSettled: (_data, error, _variables, _context, mutation) => {
      // A sign-in form must keep what was typed, and a search changes nothing.
      if (mutation.meta?.entrance || mutation.meta?.showsItsErrors) return;
      if (error) notifications.show({ color: "red", message: explain(error), autoClose: 12_000 });
      void queries.invalidateQueries();
    },
  }),
});

http.use(watchConnection, {
  onRequest({ request }) {
    const token = queries.getQueryData<Schemas["SessionRead"]>(SESSION_KEY)?.csrf_token;
    if (token) request.headers.set("X-CSRF-Token", token);
  },
});

/** Jobs go on without the page, but a file that is still being sent would be lost. */
export function warnWhileSending(event: BeforeUnloadEvent) {
  const sending = queries.isMutating({
    predicate: ({ state }) => [state.variables].flat().some((one) => one instanceof File),
  });
  if (sending) event.preventDefault();
}

/** The part of a request that sends one file. */
export function fileBody(file: File) {
  const form = new FormData();
  form.append("file", file);
  return { body: { file: file.name }, bodySerializer: () => form };
}

/** The data of a reply; a problem is thrown. */
export async function unwrap<Data>(reply: Promise<{ data?: Data; error?: unknown }>) {
  const { data, error } = await reply;
  if (data === undefined) throw error;
  return data;
}

/** For an address that the API itself has given. */
export async function fetchJson<Data>(url: string): Promise<Data> {
  const response = await fetch(url);
  const body: unknown = await response.json();
  if (!response.ok) throw body;
  return body as Data;
}

export const ALL = { limit: 1000 };
