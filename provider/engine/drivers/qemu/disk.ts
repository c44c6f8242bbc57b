import { constants, copyFile } from "node:fs/promises";
import { join } from "node:path";
import { outputOf } from "./installation.js";
import { FILES } from "./records.js";

const DISK_SIZE = "20G";

/** A copy, as an overlay would break when the cache is emptied. The guest grows into it on its first boot. */
export async function makeDisk(folder: string, image: string, env: NodeJS.ProcessEnv): Promise<void> {
  const disk = join(folder, FILES.disk);
  await copyFile(image, disk, constants.COPYFILE_FICLONE);
  await outputOf("qemu-img", ["resize", "-f", "qcow2", disk, DISK_SIZE], env);
}
