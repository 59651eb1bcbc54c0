import { Stack, Tabs } from "@mantine/core";
import { useNavigate, useParams } from "react-router";
import { AuditLog } from "../components/AuditLog";
import { Page } from "../components/Page";
import { AppHeader } from "../session/AppHeader";
import { Operation } from "./Operation";
import { Invitations } from "./Invitations";
import { Users } from "./Users";

export function AdminPage() {
  const navigate = useNavigate();
  const { tab = "users" } = useParams();
  return (
    <>
      <AppHeader />
      <Page title="Administration">
        <Tabs value={tab} onChange={(next) => navigate(`/admin/${next}`)}>
          <Tabs.List mb="lg">
            <Tabs.Tab value="users">Users</Tabs.Tab>
            <Tabs.Tab value="queue">Queue and disk</Tabs.Tab>
            <Tabs.Tab value="audit">Audit log</Tabs.Tab>
          </Tabs.List>
          <Tabs.Panel value={tab}>
            <Stack gap="xl">
              {tab === "users" && (
                <>
                  <Users />
                  <Invitations />
                </>
              )}
              {tab === "queue" && <Operation />}
              {tab === "audit" && <AuditLog url="/api/v1/admin/audit" pageSize={25} />}
            </Stack>
          </Tabs.Panel>
        </Tabs>
      </Page>
    </>
  );
}
