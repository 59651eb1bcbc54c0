import { NavLink, Switch } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useState, type ReactNode } from "react";
import type { Schemas } from "../../api/client";
import { Section } from "../../components/blocks";
import { Folds } from "../../components/Folds";

type File = Schemas["FileRead"];

const FEW = 6;

interface Props {
  files: File[];
  /** The names of those that stay in view when there are many. */
  main: unknown[];
  hint?: ReactNode;
}

export function FileLink({ name, description, url }: Pick<File, "name" | "description" | "url">) {
  return (
    <NavLink
      href={url}
      download
      label={name}
      description={description}
      py={2}
      style={{ overflowWrap: "anywhere" }}
      leftSection={<IconDownload size={16} />}
    />
  );
}

/** One zip of the GeoTIFFs among a run's or an analysis's files. */
export function StyledMaps({ files }: { files: File[] }) {
  const map = files.find(({ name }) => name.endsWith(".tif"));
  const owner = map?.url.match(/^\/api\/v1\/(runs|analyses)\/[^/]+/)?.[0];
  if (!owner) return null;
  return (
    <FileLink
      name="maps.zip"
      description="Every map as GeoTIFF, with styles that QGIS applies by itself"
      url={`${owner}/styled-maps`}
    />
  );
}

export function Downloads({ files, main, hint }: Props) {
  const [masked, setMasked] = useState(false);
  const maskable = ({ name }: File) => {
    const mask = name.replace(/[^/]+\.tif$/, "applicability.tif");
    return mask !== name && !name.startsWith("coarse_") && files.some((one) => one.name === mask);
  };
  const link = (file: File) => {
    const { name, description, url } = file;
    const mask = masked && maskable(file);
    return (
      <FileLink
        key={name}
        url={mask ? `${url}${url.includes("?") ? "&" : "?"}masked=true` : url}
        name={mask ? `${name}, masked` : name}
        description={description}
      />
    );
  };
  const rest = files.length > FEW ? files.filter(({ name }) => !main.includes(name)) : [];
  return (
    <Section title="Downloads" hint={hint}>
      {files.some(maskable) && (
        <Switch
          size="xs"
          label="Leave extrapolated cells out of the maps"
          checked={masked}
          onChange={({ target }) => setMasked(target.checked)}
        />
      )}
      <div>
        {files.filter((file) => !rest.includes(file)).map(link)}
        {!masked && <StyledMaps files={files} />}
        {rest.length > 0 && <Folds sections={{ [`${rest.length} more files`]: rest.map(link) }} />}
      </div>
    </Section>
  );
}
