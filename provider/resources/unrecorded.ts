// Between an addon's last write and Pulumi's record of it, the cluster looks as after `pulumi state delete`.
// The one must be deleted and the other left alone, so the provider leaves a file until the program hears of the record.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheDirectory } from "../engine/index.js";

/** Whether an addon that has an id has begun to write to its cluster. */
type Progress = "unbegun" | "begun";

const fileOf = (ownerId: string): string => join(cacheDirectory(process.env), "unrecorded", ownerId);

export function setProgress(ownerId: string, progress: Progress): void {
  mkdirSync(dirname(fileOf(ownerId)), { recursive: true });
  writeFileSync(fileOf(ownerId), progress);
}

/** Nothing once Pulumi has recorded the addon. */
export const progressOf = (ownerId: string): Progress | undefined =>
  existsSync(fileOf(ownerId)) ? (readFileSync(fileOf(ownerId), "utf8") as Progress) : undefined;

export const forgetProgress = (ownerId: string): void => rmSync(fileOf(ownerId), { force: true });
