import { useQuery } from "@tanstack/react-query";
import { http, unwrap } from "../api/client";
import type { Study } from "./useStudy";

const OUTLINED = ["place", "box", "polygon", "file"];

/** The outline of the area to map, which a preview has only once there are records and layers. */
export function useChosenArea({ project, section, usedLayers, shapes }: Study, wanted = true) {
  const params = { path: { project_id: project.id } };
  const [area, layer_ids] = [section("area"), usedLayers.map(({ id }) => id)];
  const body = { area, layer_ids };
  return useQuery({
    queryKey: ["outline", params, body, shapes.map(({ id }) => id)],
    queryFn: () =>
      unwrap(http.POST("/api/v1/projects/{project_id}/area-outlines", { params, body })),
    enabled:
      wanted &&
      project.can_edit &&
      [area.map, area.training].some((one) => OUTLINED.includes(one?.kind ?? "")),
    staleTime: "static",
  });
}
