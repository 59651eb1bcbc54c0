import { Select } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { useSpecSchema } from "../model/specSchema";
import { quantityHeld, useRecordOptions, type Props } from "./recordChoices";

/** For a response that holds more than presence and absence. */
export function ResponseType({ dataset, editable }: Props) {
  const set = useRecordOptions(dataset);
  const field = useSpecSchema()?.properties?.records?.properties?.response_type;
  const [held, chosen] = [quantityHeld(dataset), dataset.options?.response_type ?? "auto"];
  if (!field || (!held && chosen === "auto")) return null;
  const help = field["x-options"]?.find(({ value }) => value === chosen)?.help;
  const recognised = `“${dataset.info?.response}” was recognised as ${held}.`;
  return (
    <Select
      label={field.title}
      description={[held && recognised, chosen !== "auto" && help].filter(Boolean).join(" ")}
      allowDeselect={false}
      readOnly={!editable}
      data={field["x-options"]}
      value={chosen}
      onChange={(response_type) => set({ response_type } as Schemas["RecordOptions"])}
    />
  );
}
