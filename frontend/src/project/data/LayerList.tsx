import { Checkbox, Group, NativeSelect, Stack, Text, UnstyledButton } from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { DeleteButton } from "../../components/blocks";
import { count } from "../../lib/format";
import { variableOf } from "../../lib/layers";

type Layer = Schemas["LayerRead"];

interface Props {
  layers: Layer[];
  shown?: Layer;
  onShow: (id: string) => void;
  editable: boolean;
  /** Adds a box to tick for each layer that a run should use. */
  choice?: { used: Layer[]; onUse: (layers: Layer[], used: boolean) => void };
}

function describe({ info, scenario }: Layer): string {
  if (!info) return "Hidden from viewers";
  const crs = !info.crs ? "no CRS, so not drawn" : info.crs.length < 20 ? info.crs : "own CRS";
  return [scenario, `${count(info.width)} × ${count(info.height)}`, crs]
    .filter(Boolean)
    .join(" · ");
}

/** A variable's time slices are listed, used and deleted as one. */
function variablesOf(layers: Layer[]): Map<string, [Layer, ...Layer[]]> {
  const variables = new Map<string, [Layer, ...Layer[]]>();
  for (const layer of layers) {
    const key = `${layer.scenario ?? ""}\n${variableOf(layer.name)}`;
    variables.set(key, [...(variables.get(key) ?? []), layer] as [Layer, ...Layer[]]);
  }
  return new Map([...variables].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true })));
}

export function LayerList({ layers, shown, onShow, editable, choice }: Props) {
  const update = api.useMutation("patch", "/api/v1/layers/{layer_id}");
  const remove = api.useMutation("delete", "/api/v1/layers/{layer_id}");
  const at = ({ id }: Layer) => ({ path: { layer_id: id } });
  return (
    <Stack gap={4}>
      {[...variablesOf(layers)].map(([key, slices]) => {
        const layer = slices.find((slice) => slice === shown) ?? slices[0];
        const name = variableOf(layer.name);
        return (
          <Group
            key={key}
            className="row-choice"
            data-chosen={layer === shown}
            gap="xs"
            wrap="nowrap"
          >
            {choice && !layer.scenario && (
              <Checkbox
                size="xs"
                aria-label={`Use ${name}`}
                checked={choice.used.includes(layer)}
                onChange={({ target }) => choice.onUse(slices, target.checked)}
              />
            )}
            <UnstyledButton
              flex={1}
              miw={0}
              aria-label={`Show ${name}`}
              title={layer.origin ?? undefined}
              onClick={() => onShow(layer.id)}
            >
              <Text size="sm" fw={500} truncate>
                {name}
              </Text>
              <Text size="xs" c="dimmed">
                {describe(layer)}
              </Text>
            </UnstyledButton>
            {name !== layer.name && (
              <NativeSelect
                size="xs"
                aria-label={`Time of ${name}`}
                data={slices.map(({ id, name: whole }) => ({
                  value: id,
                  label: whole.slice(name.length + 1),
                }))}
                value={layer.id}
                onChange={({ target }) => onShow(target.value)}
              />
            )}
            {editable && slices.every(({ info }) => info?.classes) ? (
              <NativeSelect
                size="xs"
                aria-label={`Kind of ${name}`}
                data={["continuous", "categorical"]}
                value={layer.kind}
                onChange={({ target }) =>
                  slices.forEach((one) =>
                    update.mutate({
                      params: at(one),
                      body: { kind: target.value as Layer["kind"] },
                    }),
                  )
                }
              />
            ) : (
              <Text size="xs" c="dimmed">
                {layer.kind}
              </Text>
            )}
            {editable && (
              <DeleteButton
                name={name}
                onDelete={() => slices.forEach((one) => remove.mutate({ params: at(one) }))}
              />
            )}
          </Group>
        );
      })}
    </Stack>
  );
}
