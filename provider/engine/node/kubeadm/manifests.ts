// The control plane's static pods, as kubeadm has written them.
import { load } from "js-yaml";
import type { StaticPod } from "../../../agent/contract.js";
import { hostAndPort } from "../../base/subnets.js";
import { EVENTS_ETCD } from "./components.js";

interface Probe {
  readonly httpGet: { host?: string; path: string; port: number | string; scheme?: string };
}

interface Container {
  readonly image: string;
  readonly ports?: readonly { name: string; containerPort: number }[];
  readonly readinessProbe?: Probe;
  readonly livenessProbe?: Probe;
}

const containerIn = (manifest: string): Container =>
  (load(manifest) as { spec: { containers: [Container] } }).spec.containers[0];

export const imageIn = (manifest: string): string => containerIn(manifest).image;

/** With the URL that the kubelet itself probes. */
export function staticPod(name: string, manifest: string): StaticPod {
  const { ports, readinessProbe, livenessProbe } = containerIn(manifest);
  const probe = (readinessProbe ?? livenessProbe)?.httpGet;
  if (!probe) return { name, manifest };
  const port = ports?.find((each) => each.name === probe.port)?.containerPort ?? Number(probe.port);
  return {
    name,
    manifest,
    health: `${probe.scheme?.toLowerCase() ?? "http"}://${hostAndPort(probe.host ?? "127.0.0.1", port)}${probe.path}`,
  };
}

/** A second etcd like the first, with the same certificates, and its own name, ports and data. */
export function eventsEtcd(manifest: string): string {
  const ports: Record<string, number> = EVENTS_ETCD.ports;
  return manifest
    .replace(/^ {2}annotations:\n( {4}.*\n)+/m, "")
    .replace(/^( {4}component| {2}name): etcd$/gm, `$1: ${EVENTS_ETCD.name}`)
    .replace(/(?<=[: ])(2379|2380|2381)\b(?!:)/g, (port) => `${ports[port]}`)
    .replaceAll("/var/lib/etcd", `/var/lib/${EVENTS_ETCD.name}`);
}
