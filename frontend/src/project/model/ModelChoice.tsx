import { Accordion, MultiSelect, Select, Stack } from "@mantine/core";
import type { Settings } from "../useStudy";
import { chosenModel, withModel } from "./chosenModel";
import { SpecFields } from "./SpecFields";
import { kindsOf, type Field } from "./specSchema";

interface Props {
  fields: Record<string, Field>;
  spec: Settings;
  onChange: (spec: Settings) => void;
}

function EnsembleFields({ fields, spec, onChange }: Props) {
  const kinds = kindsOf(fields.learner, "name");
  const ensemble = spec.ensemble as Settings & { members: Settings[] };
  const { members } = ensemble;
  const set = (changed: Settings[]) =>
    onChange({ ...spec, ensemble: { ...ensemble, members: changed } });
  return (
    <>
      <MultiSelect
        label="Members"
        searchable
        data={kinds}
        value={[...new Set(members.map(({ name }) => name as string))]}
        onChange={(names) =>
          set(
            names.flatMap((name) => {
              const own = members.filter((member) => member.name === name);
              return own.length ? own : [{ name }];
            }),
          )
        }
      />
      <SpecFields
        field={fields.ensemble ?? {}}
        only={["method"]}
        value={ensemble}
        onChange={(changed) => onChange({ ...spec, ensemble: changed })}
      />
      <Accordion variant="contained" multiple>
        {members.map((member, index) => {
          const kind = kinds.find(({ value }) => value === member.name);
          return (
            <Accordion.Item key={`${index}-${kind?.value}`} value={`${index}-${kind?.value}`}>
              <Accordion.Control fz="sm">{kind?.label}</Accordion.Control>
              <Accordion.Panel>
                <SpecFields
                  field={kind?.field ?? {}}
                  value={member}
                  onChange={(changed) => set(members.with(index, changed))}
                />
              </Accordion.Panel>
            </Accordion.Item>
          );
        })}
      </Accordion>
    </>
  );
}

/** The automatic model, one learner or an ensemble. */
export function ModelChoice(props: Props) {
  const { fields, spec, onChange } = props;
  const learners = kindsOf(fields.learner, "name");
  const automatic = fields.preset?.["x-options"]?.filter(({ value }) => value === "auto") ?? [];
  const ensemble = { value: "ensemble", label: "An ensemble", help: fields.ensemble?.description };
  const chosen = chosenModel(spec);
  return (
    <Stack gap="sm">
      <Select
        label="Model"
        description={[...automatic, ensemble, ...learners].find((o) => o.value === chosen)?.help}
        data={[...automatic, ensemble, { group: "One learner", items: learners }]}
        value={chosen}
        allowDeselect={false}
        maxDropdownHeight={420}
        onChange={(name) => name && onChange(withModel(spec, name))}
      />
      {chosen === "auto" && (
        <SpecFields
          field={fields.auto ?? {}}
          value={(spec.auto ?? {}) as Settings}
          onChange={(auto) => onChange({ ...spec, auto })}
        />
      )}
      {chosen === "ensemble" && <EnsembleFields {...props} />}
    </Stack>
  );
}
