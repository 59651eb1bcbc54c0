import "@mantine/core/styles.css";
import "@mantine/dropzone/styles.css";
import "@mantine/notifications/styles.css";
import "./styles.css";

import { createTheme, MantineProvider } from "@mantine/core";
import { ModalsProvider } from "@mantine/modals";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Navigate, Route, Routes } from "react-router";
import { AdminPage } from "./admin/AdminPage";
import { queries } from "./api/client";
import { HomePage } from "./home/HomePage";
import { LibraryPage } from "./home/LibraryPage";
import { SharedPage } from "./home/SharedPage";
import { Workspace } from "./project/Workspace";
import { AccountPage } from "./session/AccountPage";
import { JoinPage, ResetPage, SignInLinkPage } from "./session/entrances";
import { SignedIn } from "./session/SignedIn";

const theme = createTheme({
  primaryColor: "forest",
  primaryShade: 7,
  defaultRadius: "md",
  respectReducedMotion: true,
  // prettier-ignore
  colors: {
    forest: ["#effaf7", "#d5f2ea", "#a9e3d5", "#79d0bd", "#4db8a4", "#2a9d8a", "#15877a", "#0f766e", "#115e59", "#134e4a"],
  },
  headings: { fontWeight: "650" },
});

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <MantineProvider theme={theme}>
      <QueryClientProvider client={queries}>
        <BrowserRouter>
          <ModalsProvider>
            <Notifications position="top-right" />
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
              <Route path="*" element={<Navigate to="/" replace />} />
            </Routes>
          </ModalsProvider>
        </BrowserRouter>
      </QueryClientProvider>
    </MantineProvider>
  </StrictMode>,
);
