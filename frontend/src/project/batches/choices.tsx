import { Checkbox, FileButton, Button, Group, Select } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { fileBody, http, unwrap } from "../../api/client";
import { withCompanions } from "../../lib/files";
import type { Study } from "../useStudy";

interface Props {
  study: Study;
  label: string;
  description: string;
  placeholder: string;
  value: string | null;
  onChange: (id: string | null) => void;
}

interface FileProps extends Omit<Props, "study"> {
  listed: { id: string; name: string }[];
  /** Adds the file to the project, and gives its id. */
  send: (file: File) => Promise<string | undefined>;
}

function FileChoice({ listed, send, ...select }: FileProps) {
  const upload = useMutation({
    async mutationFn(files: File[]) {
      for (const file of await withCompanions(files)) select.onChange((await send(file)) ?? null);
    },
  });
  return (
    <Group gap="xs" align="end" wrap="nowrap">
      <Select
        {...select}
        flex={1}
        clearable
        data={listed.map(({ id, name }) => ({ value: id, label: name }))}
      />
      <FileButton
        multiple
        onChange={upload.mutate}
        inputProps={{ "aria-label": `Upload: ${select.label}` }}
      >
        {(props) => (
          <Button {...props} variant="default" loading={upload.isPending}>
            Upload
          </Button>
        )}
      </FileButton>
    </Group>
  );
}

export function PolygonsChoice({ study, ...rest }: Props) {
  const params = { path: { project_id: study.project.id } };
  async function send(file: File) {
    const body = { params, ...fileBody(file) };
    return (await unwrap(http.POST("/api/v1/projects/{project_id}/datasets", body))).id;
  }
  return <FileChoice {...rest} listed={study.shapes} send={send} />;
}

export function CostChoice({ study, ...rest }: Props) {
  const params = { path: { project_id: study.project.id } };
  async function send(file: File) {
    const body = { params, ...fileBody(file) };
    const added = await unwrap(http.POST("/api/v1/projects/{project_id}/layers", body));
    // A cost is no predictor.
    const unused = Object.fromEntries(added.map(({ id }) => [id, false]));
    study.change({ layers: { ...study.draft.layers, ...unused } });
    return added[0]?.id;
  }
  return <FileChoice {...rest} listed={study.presentLayers} send={send} />;
}

export const EVERYTHING = { without_unsuitable: false, without_extrapolated: false };

interface DoubtProps {
  use: string;
  value: typeof EVERYTHING;
  onChange: (value: typeof EVERYTHING) => void;
}

export function DoubtChoices({ use, value, onChange }: DoubtProps) {
  const labels = [
    ["without_unsuitable", `Leave out models that are not suitable for ${use}`],
    ["without_extrapolated", "Leave extrapolated cells out of the ranges"],
  ] as const;
  return labels.map(([name, label]) => (
    <Checkbox
      key={name}
      label={label}
      checked={value[name]}
      onChange={({ target }) => onChange({ ...value, [name]: target.checked })}
    />
  ));
}
