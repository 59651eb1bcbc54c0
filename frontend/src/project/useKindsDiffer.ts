import { useQuery } from "@tanstack/react-query";
import { http, unwrap, type Schemas } from "../api/client";

/**
 * Whether the server would integrate these files unasked. It is asked without the user's settings,
 * since an integrated model refuses some, and the answer decides which are sent.
 */
export function useKindsDiffer(
  project: Schemas["ProjectRead"],
  dataset: Schemas["DatasetRead"] | undefined,
  layers: { id: string }[],
) {
  const params = { path: { project_id: project.id } };
  const body = { dataset_id: dataset?.id, layer_ids: layers.map(({ id }) => id) };
  const several = project.can_edit && !!dataset?.options?.also?.length;
  const { data, isLoading } = useQuery({
    queryKey: ["kinds", body, dataset?.options],
    queryFn: async () => {
      const asked = http.POST("/api/v1/projects/{project_id}/previews", { params, body });
      return !!(await unwrap(asked)).sources?.length;
    },
    enabled: several,
    placeholderData: (last) => last,
    staleTime: "static",
  });
  return { kindsDiffer: several && !!data, deciding: isLoading };
}
