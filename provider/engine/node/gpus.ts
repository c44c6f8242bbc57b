// NVIDIA's container toolkit, which gives a node's runtime its GPUs. The driver is the machine's own.
import { PermanentError } from "../base/errors.js";
import type { Operation } from "../base/operation.js";
import type { Sources } from "../base/outbound.js";
import { fetchText } from "../sources/download.js";
import { withMirrorHint } from "../sources/http.js";
import { execute, type Host, writeFiles } from "../transport/host.js";
import { PATHS } from "./paths.js";
import { installPackages, type System } from "./provision.js";
import { NVIDIA_RUNTIME } from "./runtimes/runtime.js";

const KEY = `${PATHS.settings}/nvidia.asc`;

export async function installToolkit(
  host: Host,
  system: System,
  sources: Sources,
  operation: Operation,
): Promise<void> {
  const { signal } = operation;
  const succeeds = async (...argv: string[]): Promise<boolean> => (await host.run(argv, { signal })).code === 0;
  if (!(await succeeds("test", "-e", "/dev/nvidiactl"))) {
    throw new PermanentError(
      (await succeeds("test", "-e", "/dev/dxg"))
        ? `gpus: ${host.name} runs under WSL 2, where nodes cannot use GPUs. Remove gpus.`
        : `gpus: ${host.name} has no NVIDIA device. Install the driver on its machine, or remove gpus.`,
    );
  }
  if (await succeeds("test", "-x", NVIDIA_RUNTIME)) return;
  if (system.family !== "debian" || operation.outbound?.bundle)
    throw new PermanentError(`gpus: install nvidia-container-toolkit on ${host.name} first.`);
  const key = await withMirrorHint("sources.nvidia", fetchText(`${sources.nvidia}/gpgkey`, operation));
  const line = `deb [signed-by=${KEY}] ${sources.nvidia}/stable/deb/${system.architecture} /\n`;
  await writeFiles(
    host,
    [
      { path: KEY, content: key },
      { path: PATHS.vendorList, content: line },
    ],
    signal,
  );
  await installPackages(host, system, [{ debian: ["nvidia-container-toolkit"] }], sources, operation).finally(() =>
    execute(host, ["rm", "-f", KEY, PATHS.vendorList], { signal }),
  );
}
