// A machine's kernel, firewall and disks. node-files/machine/boot applies them again at each start.

import { messageOf, PermanentError, stacksOf } from "../base/errors.js";
import { shellVariables } from "../base/shell-quoting.js";
import { traitsOf } from "../spec/drivers.js";
import { type Identity, resolverAddress } from "../spec/identity.js";
import { CommandError, execute, type Host, writeFiles } from "../transport/host.js";
import type { HostConfig } from "./host-config.js";
import { PATHS, program } from "./paths.js";

export async function setUpMachine(
  host: Host,
  identity: Identity,
  { firewall, disks }: NonNullable<HostConfig["machine"]>,
  signal: AbortSignal,
): Promise<void> {
  const content = shellVariables({
    FIREWALL: firewall ? "on" : "off",
    HAS_IPV6: identity.ipFamily === "ipv4" ? "" : "yes",
    // The user works on this machine, and may need it.
    KEEPS_SWAP: traitsOf(identity.driver).isThisMachine ? "yes" : "",
    RESOLVER: resolverAddress(identity),
  });
  await writeFiles(host, [{ path: `${PATHS.settings}/machine`, content }], signal);
  const pairs = disks.flatMap(({ device, nodePath }) => [device, nodePath]);
  await execute(host, [program("disks"), "set", ...pairs], { signal }).catch((error: unknown) => {
    if (!(error instanceof CommandError)) throw error;
    throw new PermanentError(`disks: on ${host.name}, ${error.result.stderr.trim() || messageOf(error)}`, {
      cause: stacksOf(error),
    });
  });
  await execute(host, [program("boot")], { signal });
  await execute(host, ["systemctl", "--quiet", "enable", "localcluster-machine", "kubelet", "localcluster-agent"], {
    signal,
  });
}
