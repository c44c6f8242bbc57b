// What an engine that does not run as root needs of its machine.
import { PermanentError } from "../../base/errors.js";
import type { Engine } from "./engine.js";

const NEEDED = ["cpu", "memory", "pids"];

export function rootlessProblem(cgroupVersion: string, controllers: readonly string[]): string | undefined {
  if (!cgroupVersion.endsWith("2")) return "needs cgroup v2. Boot its machine with systemd.unified_cgroup_hierarchy=1.";
  const lacking = NEEDED.filter((name) => !controllers.includes(name));
  if (lacking.length === 0) return undefined;
  return (
    `may not use the cgroup controller${lacking.length > 1 ? "s" : ""} ${lacking.join(", ")}. As root, run \`systemctl edit user@.service\`, ` +
    "put `Delegate=yes` under `[Service]`, and log in again."
  );
}

/** Podman's answer to Docker's question always says yes, so it is asked in its own terms. */
async function cgroupsOf({ api, kind }: Engine): Promise<[version: string, controllers: string[]]> {
  if (kind === "podman") {
    type Info = { host: { cgroupVersion: string; cgroupControllers?: string[] } };
    const { host } = await new Promise<Info>((resolve, reject) => {
      const call = { path: "/v4.0.0/libpod/info", method: "GET", statusCodes: { 200: true } };
      api.modem.dial(call, (error, info) => (error ? reject(error) : resolve(info as Info)));
    });
    return [host.cgroupVersion, host.cgroupControllers ?? []];
  }
  const info = (await api.info()) as {
    CgroupVersion?: string;
    CPUShares: boolean;
    MemoryLimit: boolean;
    PidsLimit: boolean;
  };
  const has = [info.CPUShares, info.MemoryLimit, info.PidsLimit];
  return [info.CgroupVersion ?? "1", NEEDED.filter((_, index) => has[index])];
}

export async function requireRootlessNeeds(engine: Engine): Promise<void> {
  const problem = rootlessProblem(...(await cgroupsOf(engine)));
  if (problem) throw new PermanentError(`driver: the engine at ${engine.record.host} is rootless, and ${problem}`);
}
