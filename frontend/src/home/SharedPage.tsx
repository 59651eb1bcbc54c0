import { Badge, Button, Group, Stack, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useParams } from "react-router";
import { api } from "../api/client";
import { Copyable, Panel, Section, Waiting } from "../components/blocks";
import { Header } from "../components/Header";
import { usePageTitle } from "../components/Page";
import { useSearchParam } from "../lib/useSearchParam";
import { MapList } from "../map/MapChoice";
import { MapView } from "../map/MapView";
import { FitForUse } from "../project/fitness/FitForUse";
import { ReviewCard } from "../project/fitness/Reviews";
import { ClassTable } from "../project/result/ClassTable";
import { kindOf } from "../project/result/useClasses";
import { ViewChoice } from "../project/result/Views";

/** What an outsider sees through a link. */
export function SharedPage() {
  const { secret = "" } = useParams();
  const { data, error } = api.useQuery(
    "get",
    "/api/v1/shared/{secret}",
    { params: { path: { secret } } },
    { staleTime: Infinity },
  );
  usePageTitle(data?.name ?? "Shared result");
  const [chosen, choose] = useSearchParam("map");
  const view = data?.views.find(({ kind }) => kind === chosen);
  const raster = view?.map ?? data?.maps.find(({ name }) => name === chosen) ?? data?.maps[0];
  const header = <Header title={<Badge variant="light">Shared with you</Badge>} />;
  if (!data || !raster)
    return (
      <>
        {header}
        <Waiting error={error} />
      </>
    );
  // Several maps are drawn from one file.
  const files = data.maps.filter((map) => map === data.maps.find(({ file }) => file === map.file));
  const classes = view?.map ? [{ ...view.map, title: "Classes" }] : [];
  return (
    <>
      {header}
      <div className="beside-map">
        <Panel title={data.name}>
          <Text size="sm">{data.headline}</Text>
          <FitForUse fitness={data.fitness} reviews={data.reviews}>
            {data.reviews.length > 0 && (
              <Stack gap="xs">
                {data.reviews.map((review, at) => (
                  <ReviewCard key={at} review={review} />
                ))}
              </Stack>
            )}
          </FitForUse>
          <Stack gap="sm">
            <ViewChoice kind={kindOf(chosen)} onChange={(kind) => choose(kind ?? "")} />
            {view && <ClassTable view={view} />}
          </Stack>
          <Section title="Download" hint="Cloud Optimized GeoTIFFs, for any GIS.">
            <Group gap="xs">
              {[...files, ...classes].map(({ name, title, url }) => (
                <Button
                  key={name}
                  component="a"
                  href={`${url}/file`}
                  variant="default"
                  leftSection={<IconDownload size={16} />}
                >
                  {title}
                </Button>
              ))}
            </Group>
          </Section>
          <Section title="Open in QGIS" hint="Add a new XYZ Tiles connection with this address.">
            <Copyable
              label={raster.title}
              value={`${location.origin}${raster.url}/tiles/{z}/{x}/{y}.png`}
            />
          </Section>
        </Panel>
        <MapView scene={{ raster, bounds: raster.bounds }}>
          <MapList maps={[...data.maps, ...classes]} shown={raster} onChange={choose} />
        </MapView>
      </div>
    </>
  );
}
