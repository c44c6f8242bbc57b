// Finds or installs a Pulumi CLI that can run Node.js programs, with no account.
import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "../../scripts/run.js";
import { installPrograms, onPath, programDirectory, testCache } from "./programs.js";

const languageHost = fileURLToPath(new URL("pulumi-host", import.meta.url));
const npmPrefix = join(testCache, "pulumi");

async function directoriesForPath() {
  if (onPath("pulumi")) return [];
  await installPrograms(["current"]);
  // conda-forge's CLI comes without the Node.js language host.
  if (existsSync(join(programDirectory(), "pulumi"))) return [languageHost, programDirectory()];

  const bin = join(npmPrefix, "node_modules", ".bin");
  if (!existsSync(join(bin, "pulumi"))) {
    mkdirSync(npmPrefix, { recursive: true });
    await run(["npm install --prefix . --no-audit --no-fund pulumi@3"], { cwd: npmPrefix, shell: true });
  }
  return [bin];
}

export const pathWithPulumi = async () => [...(await directoriesForPath()), process.env.PATH].join(delimiter);

/** An environment in which `pulumi` works, and keeps its state in `stateDirectory`. */
export async function pulumiEnvironment(stateDirectory: string): Promise<NodeJS.ProcessEnv> {
  mkdirSync(stateDirectory, { recursive: true });
  return {
    ...process.env,
    PATH: await pathWithPulumi(),
    PULUMI_BACKEND_URL: `file://${stateDirectory}`,
    PULUMI_CONFIG_PASSPHRASE: "",
    PULUMI_SKIP_UPDATE_CHECK: "true",
  };
}
