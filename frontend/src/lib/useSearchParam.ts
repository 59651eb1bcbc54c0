import { useSearchParams } from "react-router";

/** Changing one of these is a move that Back undoes. Sliders and the like would flood the history. */
const PLACES = ["tab", "assess", "predict", "run"];

/** The view's state, kept in its URL. Setting a piece to "" removes it. */
export function useView() {
  const [params, setParams] = useSearchParams();
  const change = (changes: Record<string, string>) => {
    const all = Object.entries({ ...Object.fromEntries(params), ...changes });
    setParams(
      all.filter(([, value]) => value),
      {
        replace: !PLACES.some(
          (name) => name in changes && changes[name] !== (params.get(name) ?? ""),
        ),
      },
    );
  };
  return [params, change] as const;
}

/** One piece of it. */
export function useSearchParam(name: string): [string | null, (value: string) => void] {
  const [params, change] = useView();
  return [params.get(name), (value) => change({ [name]: value })];
}
