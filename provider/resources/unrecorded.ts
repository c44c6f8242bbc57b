// Between an addon's last write and Pulumi's record of it, the cluster looks as after `pulumi state delete`.
// The one must be swept and the other left alone, so the provider leaves a file until the program hears of the record.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheDirectory } from "../engine/base/cache.js";

type Stage = "unbegun" | "begun";

const fileOf = (ownerId: string): string => join(cacheDirectory(process.env), "unrecorded", ownerId);

function note(ownerId: string, stage: Stage): void {
  mkdirSync(dirname(fileOf(ownerId)), { recursive: true });
  writeFileSync(fileOf(ownerId), stage);
}

const isAt = (ownerId: string, stage: Stage): boolean =>
  existsSync(fileOf(ownerId)) && readFileSync(fileOf(ownerId), "utf8") === stage;

/** The addon has an id, and has not reached its cluster yet. */
export const noteUnbegun = (ownerId: string): void => note(ownerId, "unbegun");
export const isUnbegun = (ownerId: string): boolean => isAt(ownerId, "unbegun");

export const noteUnrecorded = (ownerId: string): void => note(ownerId, "begun");
export const isUnrecorded = (ownerId: string): boolean => isAt(ownerId, "begun");

export const forgetUnrecorded = (ownerId: string): void => rmSync(fileOf(ownerId), { force: true });
