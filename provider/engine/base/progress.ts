import type { Operation } from "./operation.js";

const REPORT_EVERY_MS = 2000;

export const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(0);

/** Returns a function that counts the bytes of a transfer, and reports them now and then from the first megabyte on. */
export function byteReporter({ status }: Operation, doing: string, size = 0): (bytes: number) => void {
  let [moved, reportedAt] = [0, 0];
  return (bytes) => {
    moved += bytes;
    if (moved < 1e6 || Date.now() - reportedAt < REPORT_EVERY_MS) return;
    reportedAt = Date.now();
    status(`${doing}: ${megabytes(moved)}${size > 0 ? ` of ${megabytes(size)}` : ""} MB`);
  };
}
