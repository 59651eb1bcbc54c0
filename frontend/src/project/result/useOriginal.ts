import { useLocalStorage } from "@mantine/hooks";

/** The id of the run that was last cloned in this project, with which later runs are compared. */
export function useOriginal(projectId: string) {
  return useLocalStorage<string>({ key: `original ${projectId}`, getInitialValueInEffect: false });
}
