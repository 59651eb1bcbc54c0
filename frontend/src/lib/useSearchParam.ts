import { useSearchParams } from "react-router";

/** A piece of the view's state, kept in its URL. */
export function useSearchParam(name: string): [string | null, (value: string) => void] {
  const [params, setParams] = useSearchParams();
  const set = (value: string) =>
    setParams({ ...Object.fromEntries(params), [name]: value }, { replace: true });
  return [params.get(name), set];
}
