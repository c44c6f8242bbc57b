import { messageOf } from "../base/errors.js";

/** The result of one of `doctor`'s checks. */
export interface Finding {
  readonly check: string;
  readonly result: "ok" | "warning" | "failed";
  readonly found: string;
  readonly fix?: string;
}

export const failedCheck = (check: string, error: unknown, fix: string): Finding => ({
  check,
  result: "failed",
  found: messageOf(error).split("\n")[0] ?? "",
  fix,
});
