import { useOutletContext } from "react-router";
import type { Schemas } from "../api/client";

export function useUser() {
  return useOutletContext<Schemas["UserRead"]>();
}

/** Loads the app afresh, so that nothing of one user's stays in memory for the next. */
export function restart(path = "/") {
  location.replace(path);
}
