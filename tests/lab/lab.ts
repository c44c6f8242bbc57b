import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { lock } from "proper-lockfile";
import { exitCodeOf, typeScript } from "../../scripts/run.js";
import { programDirectory } from "../support/programs.js";
import { pathWithPulumi } from "../support/pulumi-cli.js";
import { buildLab, labObstacle } from "./build.js";
import { askLab } from "./control.js";
import { EXTRAS, type Extra } from "./extras.js";
import { dockerSocket } from "./guest.js";
import { labCache, runFile } from "./layout.js";
import { sourcesFile } from "./mirror.js";

async function labEnvironment() {
  const outside = Object.entries(process.env).filter(([name]) => !/^DOCKER_|_proxy$/i.test(name));
  return {
    ...Object.fromEntries(outside),
    PATH: [await pathWithPulumi(), programDirectory()].join(delimiter),
    DOCKER_HOST: `unix://${dockerSocket}`,
    LOCALCLUSTER_SOURCES: sourcesFile,
    LOCALCLUSTER_LAB: "1",
  };
}

/**
 * Runs a command in the lab, and returns its exit code. A lab that is running is joined: there is never a second.
 * The `kept` disk has the clusters and images of earlier runs. A `throwaway` one starts empty, downloads included,
 * and serves the tests.
 */
export async function runInLab(command: string[], disk: "kept" | "throwaway", cwd: string, extras: Extra[]) {
  const obstacle = labObstacle();
  if (obstacle) throw new Error(`The lab cannot run on this machine: ${obstacle}.`);
  const env = await labEnvironment();
  const running = await askLab("pid").catch(() => undefined);
  if (running) return exitCodeOf(["nsenter", `--net=/proc/${running}/ns/net`, "--", ...command], { env, cwd });

  const parts = await buildLab();
  for (const extra of extras) await EXTRAS[extra]();
  const release = await lock(join(labCache, "guest"), { realpath: false }).catch(() => {
    throw new Error("Another lab is starting or stopping. Try again in a moment.");
  });
  const inside = typeScript(fileURLToPath(new URL("inside.ts", import.meta.url)));
  const ownCache = disk === "throwaway" && { LOCALCLUSTER_CACHE: runFile("downloads") };
  const isolated = ["unshare", "--net", "setpriv", "--pdeathsig=TERM", ...inside, JSON.stringify(parts), disk];
  process.on("SIGINT", () => undefined);
  return exitCodeOf([...isolated, ...command], { env: { ...env, ...ownCache }, cwd }).finally(release);
}
