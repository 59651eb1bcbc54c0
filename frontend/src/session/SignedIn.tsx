import { useQuery } from "@tanstack/react-query";
import { Outlet } from "react-router";
import { http, SESSION_KEY, unwrap } from "../api/client";
import { isProblem } from "../api/problems";
import { Waiting } from "../components/blocks";
import { SignInPage } from "./entrances";

export function SignedIn() {
  const { data, error } = useQuery({
    queryKey: SESSION_KEY,
    queryFn: () => unwrap(http.GET("/api/v1/session")),
    // Asking again would clear the sign-in form, each time a password manager takes the focus.
    refetchOnWindowFocus: ({ state }) => state.status === "success",
  });
  if (isProblem(error) && error.status === 401) return <SignInPage />;
  return data ? <Outlet context={data.user} /> : <Waiting error={error} />;
}
