import { Button, Group, NativeSelect, Select, Switch } from "@mantine/core";
import { useNavigate } from "react-router";
import { ALL, api, type Schemas } from "../../api/client";
import { AuditLog } from "../../components/AuditLog";
import { confirm, Panel, RowButton, Rows, Section } from "../../components/blocks";
import { Form } from "../../components/Form";
import type { Study } from "../useStudy";

type Role = Schemas["MemberRead"]["role"];
const ROLES: Role[] = ["viewer", "editor", "owner"];

function Members({ project }: { project: Schemas["ProjectRead"] }) {
  const path = { project_id: project.id };
  const members =
    api.useQuery("get", "/api/v1/projects/{project_id}/members", { params: { path, query: ALL } })
      .data?.items ?? [];
  const everyone =
    api.useQuery("get", "/api/v1/users", { params: { query: ALL } }).data?.items ?? [];
  const put = api.useMutation("put", "/api/v1/projects/{project_id}/members/{username}");
  const remove = api.useMutation("delete", "/api/v1/projects/{project_id}/members/{username}");
  const setRole = (username: string, role: string) =>
    put.mutate({ params: { path: { ...path, username } }, body: { role: role as Role } });
  const others = everyone
    .map(({ username }) => username)
    .filter((name) => !members.some(({ username }) => username === name));
  const body = members.map(({ username, role }) =>
    project.can_manage
      ? [
          username,
          <NativeSelect
            size="xs"
            aria-label={`Role of ${username}`}
            data={ROLES}
            value={role}
            onChange={({ target }) => setRole(username, target.value)}
          />,
          <RowButton onClick={() => remove.mutate({ params: { path: { ...path, username } } })}>
            Remove
          </RowButton>,
        ]
      : [username, role, ""],
  );
  return (
    <Section
      title="Members"
      hint="Only they can open this project. Viewers look, editors add data and run models, and owners also share and delete."
    >
      <Rows head={["Name", "Role", ""]} body={body} />
      {project.can_manage && others.length > 0 && (
        <Form key={members.length} onSubmit={(field) => setRole(field("username"), field("role"))}>
          <Group align="end" gap="xs" wrap="nowrap">
            <Select
              name="username"
              label="Add someone"
              flex={1}
              data={others}
              searchable
              required
            />
            <NativeSelect name="role" aria-label="Their role" data={ROLES} />
            <Button type="submit" variant="default">
              Add
            </Button>
          </Group>
        </Form>
      )}
    </Section>
  );
}

export function PeopleStep({ study: { project } }: { study: Study }) {
  const navigate = useNavigate();
  const params = { path: { project_id: project.id } };
  const update = api.useMutation("patch", "/api/v1/projects/{project_id}");
  const remove = api.useMutation("delete", "/api/v1/projects/{project_id}", {
    onSuccess: () => navigate("/"),
  });
  const consequence = "Its runs stop and its links close. You can restore it for 30 days.";
  return (
    <Panel title="People">
      <Members project={project} />
      <Switch
        label="Sensitive locations"
        description="Viewers and shared links then get maps coarsened to 10 km or more, and not the records, folds, model file or this project's own layers."
        checked={update.isPending ? !project.sensitive : project.sensitive}
        disabled={!project.can_manage}
        onChange={({ target }) => update.mutate({ params, body: { sensitive: target.checked } })}
      />
      {project.can_manage && (
        <>
          <Section title="Activity">
            <AuditLog url={`/api/v1/projects/${project.id}/audit`} pageSize={6} />
          </Section>
          <Button
            color="red"
            variant="outline"
            onClick={() =>
              confirm(`Delete “${project.name}”?`, consequence, "Delete", () =>
                remove.mutate({ params }),
              )
            }
          >
            Delete this project
          </Button>
        </>
      )}
    </Panel>
  );
}
