import type { Step } from "../step.js";
import { controlPlaneVersionOf, hasJoined, type PlanInput } from "./plan-input.js";

/** Needs no API, and happens on all nodes at once: etcd's members may not reach each other until it has. */
export function renewCertificates(input: PlanInput): Step[] {
  const hosts = input.desired.scope === "cluster" ? input.observed.hosts : input.own;
  return hosts.filter(hasJoined).flatMap((host): Step[] => {
    const names = host.expiring?.map(({ name }) => name) ?? [];
    if (names.length === 0) return [];
    const first = new Date(Math.min(...(host.expiring ?? []).map(({ at }) => at))).toISOString().slice(0, 10);
    const why = `certificates of ${host.name} are valid only until ${first}: ${names.join(", ")}`;
    const controlPlane = names.some((name) => name !== "kubelet") ? controlPlaneVersionOf(host) : undefined;
    return [{ kind: "renew-certificates", host: host.name, kubelet: names.includes("kubelet"), controlPlane, why }];
  });
}
