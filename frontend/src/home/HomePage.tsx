import { Badge, Button, Group, NavLink, Paper, Text, TextInput } from "@mantine/core";
import { IconPlayerPlayFilled } from "@tabler/icons-react";
import { Link, useNavigate } from "react-router";
import { ALL, api } from "../api/client";
import { confirm, Panel, RowButton, Section, Trouble } from "../components/blocks";
import { Form } from "../components/Form";
import { usePageTitle } from "../components/Page";
import { day } from "../lib/format";
import { MapView } from "../map/MapView";
import { AppHeader } from "../session/AppHeader";
import { QuickStart } from "./QuickStart";

function DeletedProjects() {
  const query = { ...ALL, deleted: true };
  const deleted = api.useQuery("get", "/api/v1/projects", { params: { query } }).data?.items;
  const restore = api.useMutation("post", "/api/v1/projects/{project_id}/restore");
  const erase = api.useMutation("post", "/api/v1/projects/{project_id}/erase");
  if (!deleted?.length) return null;
  return (
    <Section title="Deleted projects">
      {deleted.map(({ id, name, restorable_until }) => {
        const params = { path: { project_id: id } };
        const gone = "Its records, layers and results will be gone for good.";
        return (
          <Group key={id} wrap="nowrap" gap="xs">
            <Text size="sm" flex={1} miw={0}>
              {name}
              <Text span display="block" size="xs" c="dimmed">
                Kept until {day(restorable_until)}
              </Text>
            </Text>
            <RowButton onClick={() => restore.mutate({ params })}>Restore</RowButton>
            <RowButton
              onClick={() =>
                confirm(`Erase “${name}”?`, gone, "Erase", () => erase.mutate({ params }))
              }
            >
              Erase
            </RowButton>
          </Group>
        );
      })}
    </Section>
  );
}

export function HomePage() {
  usePageTitle("Projects");
  const navigate = useNavigate();
  const projects = api.useQuery("get", "/api/v1/projects", { params: { query: ALL } });
  const create = api.useMutation("post", "/api/v1/projects", {
    onSuccess: ({ id }) => navigate(`/projects/${id}/data`),
  });
  const example = api.useMutation("post", "/api/v1/examples", {
    onSuccess: ({ id }) => navigate(`/projects/${id}/predict`),
  });
  return (
    <>
      <AppHeader />
      <div className="beside-map">
        <Panel title="Where can a species live?">
          <Text>
            Get a tested map, the suitable km² in each zone, and a report. You need no statistics.
          </Text>
          <QuickStart />
          <Paper bg="forest.0" p="md">
            <Section
              title="See it work first"
              hint="A simulated frog on simulated layers. Only the coast of Madagascar is real."
            >
              <Button
                variant="default"
                w="fit-content"
                leftSection={<IconPlayerPlayFilled size={14} />}
                loading={example.isPending}
                onClick={() => example.mutate({})}
              >
                Run the example
              </Button>
            </Section>
          </Paper>
          <Form onSubmit={(field) => create.mutate({ body: { name: field("name") } })}>
            <Group align="end" wrap="nowrap" gap={6}>
              <TextInput
                name="name"
                label="New project"
                description="An empty one, to set up step by step."
                placeholder="Sloths of the Amazon"
                flex={1}
                required
                withAsterisk={false}
              />
              <Button type="submit" variant="default" loading={create.isPending}>
                Start
              </Button>
            </Group>
          </Form>
          <Trouble error={projects.error} />
          {!!projects.data?.total && (
            <Section title="Your projects">
              {projects.data.items.map((project) => (
                <NavLink
                  key={project.id}
                  className="row-choice"
                  component={Link}
                  to={`/projects/${project.id}`}
                  label={project.name}
                  description={`${day(project.created_at)} · ${project.role}`}
                  rightSection={
                    project.sensitive && (
                      <Badge color="orange" variant="light">
                        Sensitive
                      </Badge>
                    )
                  }
                />
              ))}
            </Section>
          )}
          <DeletedProjects />
        </Panel>
        <MapView scene={{}} />
      </div>
    </>
  );
}
