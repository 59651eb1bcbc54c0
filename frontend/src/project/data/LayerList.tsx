import {
  Accordion,
  Checkbox,
  Group,
  NativeSelect,
  Stack,
  Text,
  UnstyledButton,
} from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { DeleteButton } from "../../components/blocks";
import { byName, count, counted } from "../../lib/format";
import { isScenario, scenariosIn, variableOf } from "../../lib/layers";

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
  return [!isScenario(scenario) && scenario, `${count(info.width)} × ${count(info.height)}`, crs]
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
  return new Map([...variables].sort(([a], [b]) => byName(a, b)));
}

function Variables({ layers, shown, onShow, editable, choice }: Props) {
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
            <div className="wide-button">
              <UnstyledButton
                aria-label={`Show ${name}`}
                title={layer.origin ?? undefined}
                onClick={() => onShow(layer.id)}
              >
                <Text size="sm" fw={500} truncate>
                  {name}
                </Text>
              </UnstyledButton>
              <Text size="xs" c="dimmed">
                {describe(layer)}
              </Text>
            </div>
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

/** The present's layers, then each scenario folded into a row. */
export function LayerList(props: Props) {
  const { layers, editable } = props;
  const remove = api.useMutation("delete", "/api/v1/layers/{layer_id}");
  const scenarios = scenariosIn(layers);
  return (
    <>
      <Variables {...props} layers={layers.filter(({ scenario }) => !isScenario(scenario))} />
      {scenarios.length > 0 && (
        <Accordion
          variant="contained"
          chevronPosition="left"
          keepMounted={false}
          styles={{ label: { padding: "6px 0" } }}
        >
          {scenarios.map((name) => {
            const own = layers.filter(({ scenario }) => scenario === name);
            const removeAll = () =>
              own.forEach(({ id }) => remove.mutate({ params: { path: { layer_id: id } } }));
            return (
              <Accordion.Item key={name} value={encodeURIComponent(name)}>
                <Group gap={0} pr={10} wrap="nowrap">
                  <Accordion.Control fz="sm" pr={4}>
                    {name}
                    <Text size="xs" c="dimmed">
                      Scenario · {counted(own.length, "layer")}
                    </Text>
                  </Accordion.Control>
                  {editable && <DeleteButton name={name} onDelete={removeAll} />}
                </Group>
                <Accordion.Panel>
                  <Variables {...props} layers={own} />
                </Accordion.Panel>
              </Accordion.Item>
            );
          })}
        </Accordion>
      )}
    </>
  );
}
