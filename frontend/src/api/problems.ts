interface Problem {
  status: number;
  detail: string;
  choices?: string[];
}

export function isProblem(error: unknown): error is Problem {
  return typeof error === "object" && error !== null && "detail" in error && "status" in error;
}

/** Messages name the command line's flags in brackets, which mean nothing here. */
export function withoutFlags(message: string): string {
  return message.replace(/ \(--[^)]*\)/g, "");
}

export function explain(error: unknown): string {
  return isProblem(error)
    ? withoutFlags(error.detail)
    : "The server cannot be reached. Check that it is running, then try again.";
}
