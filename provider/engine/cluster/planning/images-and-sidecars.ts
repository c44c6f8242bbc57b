// What makes a cluster useful from outside: registries, images and published ports. It all happens at once.

import { fingerprint } from "../../base/fingerprint.js";
import { hasImage } from "../../node/images/load.js";
import type { Step } from "../step.js";
import { hasJoined, type PlanInput } from "./plan-input.js";
import { removalOf } from "./scale-down.js";
import { POWER_WORDS } from "./start.js";

function sidecars({ desired, observed, facts }: PlanInput): Step[] {
  if (!desired.sidecars) return [];
  const removals = observed.sidecars
    .filter(({ name }) => !desired.sidecars?.some((sidecar) => sidecar.name === name))
    .map(removalOf);
  const due = desired.sidecars.flatMap((sidecar) => {
    const found = observed.sidecars.find(({ name }) => name === sidecar.name);
    const isCurrent = found?.fingerprint === sidecar.fingerprint;
    if (isCurrent && (found.power === "running" || facts.touched.has(sidecar.name))) return [];
    const drift = POWER_WORDS[found?.power ?? "missing"] || "has settings that differ from the program";
    return { sidecar, found, why: `${sidecar.name} ${drift}` };
  });
  if (due.length === 0) return removals;

  // One may want a port that another still holds.
  const stops = due.flatMap(({ found }): Step[] => (found ? [{ kind: "stop-host", host: found.name }] : []));
  const after: Step[] = [...removals, ...stops, { kind: "prepare", forHosts: false }];
  return [
    ...after,
    ...due.map(({ sidecar, why }): Step => ({ kind: "run-sidecar", host: sidecar.name, sidecar, why, after })),
  ];
}

export function configureImagesAndSidecars(input: PlanInput): Step[] {
  const { own, desired, facts } = input;
  const { registryConfig } = desired;
  const staying = own.filter((host) => (desired.hostsOnly ? host.record : hasJoined(host)) && !input.isLeaving(host));
  const settings = staying
    .filter(({ record }) => record?.registries !== fingerprint(registryConfig))
    .map(({ name }): Step => {
      const why = `the registry settings of ${name} differ from the program`;
      return { kind: "configure-registries", host: name, registryConfig, why };
    });
  const loads: Step[] = [];
  for (const image of facts.images) {
    const hosts = staying.filter((host) => !hasImage(host.images ?? {}, image)).map(({ name }) => name);
    const why = `${image.source} is not loaded on ${hosts.join(", ")}`;
    if (hosts.length > 0) loads.push({ kind: "load-image", image, hosts, why, after: loads.slice(-1) });
  }
  return [...settings, ...loads, ...sidecars(input)];
}
