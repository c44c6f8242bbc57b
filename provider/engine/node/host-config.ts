// A host's configuration, apart from Kubernetes' own. The node image has the default one for a container.
import { fingerprint } from "../base/fingerprint.js";
import type { Disk } from "../spec/devices.js";
import type { RuntimeChoice } from "../spec/runtime.js";
import { minorOf } from "../spec/supported-versions.js";
import type { ProxyAndCa } from "./environment.js";

export interface HostConfig extends ProxyAndCa {
  readonly runtime: RuntimeChoice;
  readonly hasGpus: boolean;
  /** For a host that is not a container. */
  readonly machine?: { readonly firewall: boolean; readonly disks: readonly Disk[]; readonly hasKubernetes: boolean };
}

const NODE_IMAGE_CONFIG: HostConfig = { runtime: { name: "containerd" }, hasGpus: false };

/** Stored in a node's record. It is empty for the node image's own configuration, while its runtime suits. */
export function hostConfigHash(
  hostConfig: HostConfig,
  kubernetes: string,
  unproxied: readonly string[],
  isImageTooOld = false,
): string {
  if (!isImageTooOld && fingerprint(hostConfig) === fingerprint(NODE_IMAGE_CONFIG)) return "";
  // Which release of a runtime suits depends on Kubernetes' minor version.
  return fingerprint([hostConfig, minorOf(kubernetes), unproxied]);
}

/** When this changes, the pods have to go before the runtime does. It is empty for the usual one. */
export function runtimeHash({ runtime: { name, cgroupDriver = "systemd", socket } }: HostConfig): string {
  return name === "containerd" && cgroupDriver === "systemd" && !socket
    ? ""
    : fingerprint([name, cgroupDriver, socket]);
}
