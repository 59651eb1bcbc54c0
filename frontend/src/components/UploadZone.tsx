import { Group, Text } from "@mantine/core";
import { Dropzone } from "@mantine/dropzone";
import { IconUpload } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { queries } from "../api/client";
import { explain } from "../api/problems";
import { withCompanions } from "../lib/files";
import { Trouble } from "./blocks";

interface Props {
  label: string;
  hint: string;
  /** Sees the files before any is sent, and may call it off. */
  before?: (files: File[]) => Promise<boolean>;
  send: (file: File) => Promise<unknown>;
}

/** Sends files one by one. A file that is refused stops none of the others. */
export function UploadZone({ label, hint, before, send }: Props) {
  const [status, setStatus] = useState("");
  const upload = useMutation({
    async mutationFn(dropped: File[]) {
      const files = await withCompanions(dropped);
      if (before && !(await before(files))) return [];
      const refusals = new Set<string>();
      for (const [index, file] of files.entries()) {
        setStatus(`Reading ${file.name} (${index + 1} of ${files.length})…`);
        await send(file).catch((error: unknown) => refusals.add(explain(error)));
        void queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] === "get" });
      }
      return [...refusals];
    },
  });
  return (
    <>
      <Dropzone
        onDrop={upload.mutate}
        loading={upload.isPending}
        // Or its loader would show through a dialog that asks about the files.
        style={{ isolation: "isolate" }}
        useFsAccessApi={false}
        className="upload"
        inputProps={{ "aria-label": label }}
      >
        <Group wrap="nowrap">
          <IconUpload size={28} stroke={1.5} style={{ flex: "none" }} />
          <div>
            <Text fw={600} size="sm">
              {label}
            </Text>
            <Text size="xs" c="dimmed">
              {hint}
            </Text>
          </div>
        </Group>
      </Dropzone>
      {upload.isPending && (
        <Text size="sm" role="status">
          {status}
        </Text>
      )}
      {upload.data?.map((refusal) => (
        <Trouble key={refusal} error={refusal} />
      ))}
    </>
  );
}
