// Between an addon's last write and Pulumi's record of it, the cluster looks as after `pulumi state delete`.
// The one must be swept and the other left alone, so the provider leaves a file until the program hears of the record.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheDirectory } from "../engine/sources/cache.js";

const fileOf = (ownerId: string): string => join(cacheDirectory(process.env), "unrecorded", ownerId);

export function noteUnrecorded(ownerId: string): void {
  mkdirSync(dirname(fileOf(ownerId)), { recursive: true });
  writeFileSync(fileOf(ownerId), "");
}

export const isUnrecorded = (ownerId: string): boolean => existsSync(fileOf(ownerId));

export const forgetUnrecorded = (ownerId: string): void => rmSync(fileOf(ownerId), { force: true });
