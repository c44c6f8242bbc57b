// A full disk shows as anything but that: etcd stalls, and the API times out.

import { withDeadline } from "../base/waiting.js";
import { traitsOf } from "../spec/drivers.js";
import type { Host } from "../transport/host.js";
import type { Cluster } from "./cluster.js";

const LOOK_SECONDS = 15;
const LEAST_MEBIBYTES = 50;

export async function hasFullDisk(host: Host, signal: AbortSignal): Promise<boolean> {
  const { stdout } = await host.run(["df", "--output=avail", "--block-size=1M", "/var/lib"], { signal });
  return Number(/\d+/.exec(stdout) ?? Number.NaN) < LEAST_MEBIBYTES;
}

/** What to add to a failure's message, if the disk of some node that runs is full. */
export async function fullDiskAdvice({ driver, identity }: Cluster, outer: AbortSignal): Promise<string> {
  async function fullOnes(signal: AbortSignal): Promise<string[]> {
    const looks = (await driver.hosts()).map(async ({ name, power }) =>
      power === "running" && (await hasFullDisk(driver.host(name), signal)) ? [name] : [],
    );
    return (await Promise.all(looks.map((look) => look.catch(() => [])))).flat();
  }
  const names = await withDeadline(outer, LOOK_SECONDS, "", fullOnes).catch(() => []);
  if (names.length === 0) return "";
  const place =
    traitsOf(identity.driver).hostType === "container" ? "the engine's disk" : `the disk of ${names.join(", ")}`;
  return `\nThere is no space left on ${place}. Free some, and run \`pulumi up\` again.`;
}
