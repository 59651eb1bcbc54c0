import { Select, Stack } from "@mantine/core";
import { useState } from "react";
import { fileBody, http, unwrap, type Schemas } from "../../api/client";
import { UploadZone } from "../../components/UploadZone";
import { useQueue } from "../analyses/useStart";

const USES = [
  { value: "refit", label: "Score the model, and refit it as a new run" },
  { value: "score", label: "Only score the model" },
  { value: "integrate", label: "Refit as an integrated model (for a large survey)" },
];

interface Props {
  run: Schemas["RunRead"];
  onStarted: (id: string) => void;
}

export function ResultsUpload({ run, onStarted }: Props) {
  const [use, setUse] = useState("refit");
  const query = { refit: use !== "score", integrate: use === "integrate" };
  const start = useQueue(
    (file: File) =>
      unwrap(
        http.POST("/api/v1/runs/{run_id}/survey-results", {
          params: { path: { run_id: run.id }, query },
          ...fileBody(file),
        }),
      ),
    onStarted,
  );
  const { quantity, integration, records } = run.summary ?? {};
  const mayIntegrate = !integration && !!records?.background_drawn && run.spec?.preset === "auto";
  const found = quantity ? `the “${quantity.response.column}”` : "1 or 0";
  return (
    <Stack gap="xs">
      <Select
        size="xs"
        aria-label="What to do with the results"
        data={USES.filter(({ value }) => mayIntegrate || value !== "integrate")}
        value={use}
        allowDeselect={false}
        onChange={(value) => value && setUse(value)}
      />
      <UploadZone
        label="Add the filled-in field sheet"
        hint={`Under “found”, write ${found}. Blank rows count as not visited. CSV or Excel.`}
        send={start.mutateAsync}
      />
    </Stack>
  );
}
