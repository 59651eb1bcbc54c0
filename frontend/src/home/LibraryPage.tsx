import { Text } from "@mantine/core";
import { ALL, api, fileBody, http, unwrap } from "../api/client";
import { Panel, Trouble } from "../components/blocks";
import { usePageTitle } from "../components/Page";
import { UploadZone } from "../components/UploadZone";
import { useSearchParam } from "../lib/useSearchParam";
import { MapView } from "../map/MapView";
import { LayerList } from "../project/data/LayerList";
import { AppHeader } from "../session/AppHeader";
import { useUser } from "../session/session";

export function LibraryPage() {
  usePageTitle("Library");
  const { is_admin } = useUser();
  const { data, error } = api.useQuery("get", "/api/v1/library/layers", { params: { query: ALL } });
  const [shownId, show] = useSearchParam("layer");
  const layers = data?.items ?? [];
  const shown = layers.find(({ id }) => id === shownId) ?? layers[0];
  return (
    <>
      <AppHeader />
      <div className="beside-map">
        <Panel title="Library">
          <Text size="sm">
            Layers that are stored once, and that every project on this server can use. Everyone
            with an account can see them.
          </Text>
          {is_admin && (
            <UploadZone
              label="Add layers to the library"
              hint="GeoTIFF, NetCDF, ASCII or R grids, or zips. Drop them here, or click to choose."
              send={(file) => unwrap(http.POST("/api/v1/library/layers", fileBody(file)))}
            />
          )}
          <Trouble error={error} />
          {data?.total === 0 && !is_admin && (
            <Text size="sm" c="dimmed">
              It is empty. An administrator can add layers.
            </Text>
          )}
          <LayerList layers={layers} shown={shown} onShow={show} editable={is_admin} />
        </Panel>
        <MapView scene={{ raster: shown?.map, bounds: shown?.map?.bounds }} />
      </div>
    </>
  );
}
