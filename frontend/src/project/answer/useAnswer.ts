import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { useNavigate } from "react-router";
import { api, http, unwrap } from "../../api/client";
import { useLayerOffer } from "../data/PublishedLayers";
import { useChosenArea } from "../useChosenArea";
import { requestOf } from "../usePreview";
import { isActive, type Study } from "../useStudy";

/** The most that a search of GBIF may fetch. */
export const MANY_RECORDS = 100_000;

/** What the one button would use, and how to press it. The server then does every step. */
export function useAnswer(study: Study) {
  const navigate = useNavigate();
  const { project, dataset, draft, preparation, usedLayers } = study;
  const params = { path: { project_id: project.id } };
  const species = dataset ? undefined : draft.species;
  const lookup = useQuery({
    queryKey: ["species", species],
    queryFn: () =>
      species &&
      unwrap(http.POST("/api/v1/projects/{project_id}/species-matches", { params, body: species })),
    enabled: project.can_edit && !!species,
    staleTime: "static",
  });
  const chosenArea = useChosenArea(study);
  const lacksLayers = !usedLayers.length && (!dataset || !!dataset.info?.x_column);
  const fetchesLayers = lacksLayers || !!chosenArea.data?.fetch_again;
  const offer = useLayerOffer(study, undefined, project.can_edit && fetchesLayers && !!dataset);
  const zoneFiles = study.shapes.filter(({ info }) => info?.kind === "zones" && info.polygons);
  const inArea = zoneFiles.filter(({ id }) => !chosenArea.data?.zones_elsewhere.includes(id));
  const zones =
    draft.zonesId === null
      ? undefined
      : (inArea.find(({ id }) => id === draft.zonesId) ?? inArea[0]);

  const create = api.useMutation("post", "/api/v1/projects/{project_id}/answers", {
    onSuccess: ({ id }) => (watched.current = id),
  });
  const remove = api.useMutation("delete", "/api/v1/imports/{import_id}");
  const forget = () =>
    preparation && remove.mutate({ params: { path: { import_id: preparation.id } } });

  // Only a preparation that ends in view leads on, or Back could never return here.
  const watched = useRef<string>(undefined);
  useEffect(() => {
    if (isActive(preparation)) watched.current = preparation?.id;
    else if (preparation?.run_id && watched.current === preparation.id) {
      watched.current = undefined;
      void navigate(`/projects/${project.id}/predict?run=${preparation.run_id}`);
    }
  });

  function start() {
    const request = requestOf(study);
    const spec = { ...request.spec };
    if (fetchesLayers) delete spec.predictors;
    const area = study.section("area");
    if ((lookup.data?.records ?? 0) > MANY_RECORDS && area.map && area.map.kind !== "auto") {
      // Records come from the area alone, so nothing beyond it may pass for unsuitable.
      spec.area = { training: area.map, map: area.map };
      study.set("area", spec.area);
    }
    if (preparation?.error) forget();
    create.mutate({ params, body: { ...request, spec, species, zones_id: zones?.id } });
  }
  const busy = create.isPending || isActive(preparation);
  return {
    lookup,
    chosenArea,
    fetchesLayers,
    offer,
    zoneFiles,
    zones,
    start,
    cancel: forget,
    busy,
  };
}

export type Answer = ReturnType<typeof useAnswer>;
export interface PartProps {
  study: Study;
  answer: Answer;
}
