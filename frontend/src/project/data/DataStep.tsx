import { Tabs } from "@mantine/core";
import { Panel } from "../../components/blocks";
import { useSearchParam } from "../../lib/useSearchParam";
import { RunBar } from "../RunBar";
import type { Study } from "../useStudy";
import { AreaTab } from "./AreaTab";
import { CleaningTab } from "./CleaningTab";
import { ExploreTab } from "./ExploreTab";
import { FilesTab } from "./FilesTab";

const TABS = [
  { value: "files", label: "Files", Tab: FilesTab },
  { value: "cleaning", label: "Cleaning", Tab: CleaningTab },
  { value: "area", label: "Area & sampling", Tab: AreaTab },
  { value: "explore", label: "Explore", Tab: ExploreTab },
] as const;

export function DataStep({ study }: { study: Study }) {
  const [chosen, choose] = useSearchParam("tab");
  const editable = study.project.can_edit;
  const { value, Tab } = TABS.find((tab) => editable && tab.value === chosen) ?? TABS[0];
  return (
    <Panel title="Data" footer={<RunBar study={study} />}>
      {editable ? (
        <Tabs value={value} onChange={(tab) => tab && choose(tab)} mt={-8}>
          <Tabs.List grow>
            {TABS.map((tab) => (
              <Tabs.Tab key={tab.value} value={tab.value} px={8}>
                {tab.label}
              </Tabs.Tab>
            ))}
          </Tabs.List>
          <Tabs.Panel value={value} className="tab-content">
            <Tab study={study} />
          </Tabs.Panel>
        </Tabs>
      ) : (
        <Tab study={study} />
      )}
    </Panel>
  );
}
