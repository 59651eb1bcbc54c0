import "@fontsource-variable/inter/wght.css";
import "@mantine/core/styles.css";
import "@mantine/dropzone/styles.css";
import "@mantine/notifications/styles.css";
import "./styles.css";

import { MantineProvider } from "@mantine/core";
import { ModalsProvider } from "@mantine/modals";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { lazy, StrictMode, Suspense, type ComponentType } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Route, Routes } from "react-router";
import { queries, warnWhileSending } from "./api/client";
import { Waiting } from "./components/blocks";
import { Fallback } from "./components/Fallback";
import { NotFound } from "./components/NotFound";
import { HomePage } from "./home/HomePage";
import { JoinPage, ResetPage, SignInLinkPage } from "./session/entrances";
import { SignedIn } from "./session/SignedIn";
import { theme, themeColours } from "./theme";

/** A page whose code is fetched when it is first opened. */
function later<Name extends string>(name: Name, load: () => Promise<Record<Name, ComponentType>>) {
  return lazy<ComponentType>(async () => ({ default: (await load())[name] }));
}

const Workspace = later("Workspace", () => import("./project/Workspace"));
const SharedPage = later("SharedPage", () => import("./home/SharedPage"));
const LibraryPage = later("LibraryPage", () => import("./home/LibraryPage"));
const AccountPage = later("AccountPage", () => import("./session/AccountPage"));
const AdminPage = later("AdminPage", () => import("./admin/AdminPage"));

const NO_PAGE = "This page could not be shown. The server may be out of reach, or newly updated.";

addEventListener("beforeunload", warnWhileSending);

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <MantineProvider theme={theme} cssVariablesResolver={themeColours} defaultColorScheme="auto">
      <QueryClientProvider client={queries}>
        <BrowserRouter>
          <ModalsProvider>
            <Notifications position="top-right" />
            <Fallback message={NO_PAGE}>
              <Suspense fallback={<Waiting error={null} />}>
                <Routes>
                  <Route path="/sign-in" element={<SignInLinkPage />} />
                  <Route path="/join" element={<JoinPage />} />
                  <Route path="/reset" element={<ResetPage />} />
                  <Route path="/shared/:secret" element={<SharedPage />} />
                  <Route element={<SignedIn />}>
                    <Route index element={<HomePage />} />
                    <Route path="/projects/:projectId/:step?" element={<Workspace />} />
                    <Route path="/library" element={<LibraryPage />} />
                    <Route path="/account" element={<AccountPage />} />
                    <Route path="/admin/:tab?" element={<AdminPage />} />
                  </Route>
                  <Route path="*" element={<NotFound />} />
                </Routes>
              </Suspense>
            </Fallback>
          </ModalsProvider>
        </BrowserRouter>
      </QueryClientProvider>
    </MantineProvider>
  </StrictMode>,
);
