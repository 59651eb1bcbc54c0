import { MultiSelect, Select, Stack, Switch } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { TextSetting } from "../../components/TextSetting";
import { SpecFields } from "../model/SpecFields";
import { useSpecSchema } from "../model/specSchema";
import type { RecordsFile, Study } from "../useStudy";
import { columnsOr } from "./ColumnChoices";

type Source = Partial<Schemas["SourceSettings"]>;

interface Props {
  study: Study;
  file: RecordsFile;
  /** What the server made of the file, unless it refused the settings. */
  found?: Source;
}

/** One file's part in an integrated model. */
export function SourceEditor({ study, file, found }: Props) {
  const field = useSpecSchema()?.properties?.integration?.properties?.sources?.items ?? {};
  const all = study.draft.sources;
  const own = all?.[file.id] ?? {};
  const set = (changes: Source) =>
    study.change({ sources: { ...all, [file.id]: { ...own, ...changes } } });
  const shown = <Name extends keyof Source>(name: Name) => own[name] ?? found?.[name] ?? null;
  const kinds = field.properties?.kind?.["x-options"];
  const kind = shown("kind");
  const title = (name: keyof Source) => field.properties?.[name]?.title;
  const choice = { searchable: true, allowDeselect: false, placeholder: "As recognised" };
  return (
    <Stack gap="xs">
      <TextSetting
        label={title("label")}
        placeholder={found?.label ?? file.name}
        value={own.label}
        onChange={(label) => set({ label })}
      />
      <Select
        {...choice}
        searchable={false}
        label={title("kind")}
        description={kinds?.find(({ value }) => value === kind)?.help}
        data={kinds}
        value={kind}
        onChange={(kind) =>
          set({ kind, exposure_column: null, bias_layers: null, bias_field: null } as Source)
        }
      />
      <Select
        {...choice}
        label={title("response")}
        data={columnsOr("None: all present", file)}
        value={shown("response")}
        onChange={(response) => set({ response })}
      />
      {(kind ? kind !== "presence_only" : own.exposure_column) && (
        <Select
          {...choice}
          label={title("exposure_column")}
          description="A larger site, or a longer search, finds more."
          data={columnsOr("None: all sites are equal", file)}
          value={shown("exposure_column")}
          onChange={(exposure_column) => set({ exposure_column })}
        />
      )}
      {(kind ? kind === "presence_only" : own.bias_layers || own.bias_field) && (
        <>
          <MultiSelect
            label={title("bias_layers")}
            searchable
            placeholder="Add a layer"
            description="Layers that explain where people look, such as roads. The map leaves their effect out."
            data={[...new Set(study.presentLayers.map(({ name }) => name))]}
            value={shown("bias_layers") ?? []}
            onChange={(bias_layers) => set({ bias_layers })}
          />
          <Switch
            label={title("bias_field")}
            description="Learns where people look, by comparing these sightings with the surveys."
            checked={!!shown("bias_field")}
            onChange={({ target }) => set({ bias_field: target.checked })}
          />
        </>
      )}
      <SpecFields
        field={field}
        only={["weight"]}
        value={own}
        onChange={({ weight }) => set({ weight } as Source)}
      />
    </Stack>
  );
}
