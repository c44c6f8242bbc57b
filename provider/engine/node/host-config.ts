// What a host is given besides Kubernetes' own settings. The node image holds the usual equipment of a container.
import { fingerprint } from "../base/fingerprint.js";
import type { Disk } from "../spec/devices.js";
import type { RuntimeChoice } from "../spec/runtime.js";
import { minorOf } from "../spec/version.js";
import type { CompanyNetwork } from "./environment.js";

export interface Equipment extends CompanyNetwork {
  readonly runtime: RuntimeChoice;
  readonly hasGpus: boolean;
  /** For a host that is not a container. */
  readonly machine?: { readonly firewall: boolean; readonly disks: readonly Disk[]; readonly hasKubernetes: boolean };
}

const BAKED: Equipment = { runtime: { name: "containerd" }, hasGpus: false };

/** Stands for it in a node's record. It is empty for what the node image holds. */
export function equipmentMark(equipment: Equipment, kubernetes: string, unproxied: readonly string[]): string {
  if (fingerprint(equipment) === fingerprint(BAKED)) return "";
  // Which release of a runtime suits depends on Kubernetes' minor version.
  return fingerprint([equipment, minorOf(kubernetes), unproxied]);
}

/** When this changes, the pods have to go before the runtime does. It is empty for the usual one. */
export function runtimeMark({ runtime: { name, cgroupDriver = "systemd", socket } }: Equipment): string {
  return name === "containerd" && cgroupDriver === "systemd" && !socket
    ? ""
    : fingerprint([name, cgroupDriver, socket]);
}
