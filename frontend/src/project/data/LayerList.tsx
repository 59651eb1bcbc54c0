import { Checkbox, Group, NativeSelect, Stack, Text, UnstyledButton } from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { DeleteButton } from "../../components/blocks";
import { count } from "../../lib/format";

type Layer = Schemas["LayerRead"];

interface Props {
  layers: Layer[];
  shown?: Layer;
  onShow: (id: string) => void;
  editable: boolean;
  /** Adds a box to tick for each layer that a run should use. */
  choice?: { used: Layer[]; onUse: (id: string, used: boolean) => void };
}

function describe({ info }: Layer): string {
  if (!info) return "Hidden from viewers";
  const crs = !info.crs ? "no CRS, so not drawn" : info.crs.length < 20 ? info.crs : "own CRS";
  return `${count(info.width)} × ${count(info.height)} · ${crs}`;
}

export function LayerList({ layers, shown, onShow, editable, choice }: Props) {
  const update = api.useMutation("patch", "/api/v1/layers/{layer_id}");
  const remove = api.useMutation("delete", "/api/v1/layers/{layer_id}");
  return (
    <Stack gap={4}>
      {layers.map((layer) => {
        const params = { path: { layer_id: layer.id } };
        return (
          <Group
            key={layer.id}
            className="row-choice"
            data-chosen={layer === shown}
            gap="xs"
            wrap="nowrap"
          >
            {choice && (
              <Checkbox
                size="xs"
                aria-label={`Use ${layer.name}`}
                checked={choice.used.includes(layer)}
                onChange={({ target }) => choice.onUse(layer.id, target.checked)}
              />
            )}
            <UnstyledButton
              flex={1}
              miw={0}
              aria-label={`Show ${layer.name}`}
              onClick={() => onShow(layer.id)}
            >
              <Text size="sm" fw={500} truncate>
                {layer.name}
              </Text>
              <Text size="xs" c="dimmed">
                {describe(layer)}
              </Text>
            </UnstyledButton>
            {editable && layer.info?.classes ? (
              <NativeSelect
                size="xs"
                aria-label={`Kind of ${layer.name}`}
                data={["continuous", "categorical"]}
                value={layer.kind}
                onChange={({ target }) =>
                  update.mutate({ params, body: { kind: target.value as Layer["kind"] } })
                }
              />
            ) : (
              <Text size="xs" c="dimmed">
                {layer.kind}
              </Text>
            )}
            {editable && (
              <DeleteButton name={layer.name} onDelete={() => remove.mutate({ params })} />
            )}
          </Group>
        );
      })}
    </Stack>
  );
}
