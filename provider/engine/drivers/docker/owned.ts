// Everything we make on an engine carries its cluster's id, and is found by that alone.
import type Docker from "dockerode";
import { PermanentError } from "../../base/errors.js";
import type { Identity } from "../../spec/identity.js";
import type { Power } from "../driver.js";
import { type Engine, engineStatus, tolerating } from "./engine.js";

export const LABELS = {
  clusterId: "pulumi-localcluster.cluster-id",
  cluster: "pulumi-localcluster.cluster",
  host: "pulumi-localcluster.host",
  role: "pulumi-localcluster.role",
  owner: "pulumi-localcluster.owner",
  slot: "pulumi-localcluster.slot",
  identity: "pulumi-localcluster.identity",
  fingerprint: "pulumi-localcluster.fingerprint",
  mounts: "pulumi-localcluster.mounts",
  gpus: "pulumi-localcluster.gpus",
  image: "pulumi-localcluster.image",
  version: "pulumi-localcluster.version",
  /** On the volume of a node whose image has containerd's own release. Others have Debian's package. */
  containerd: "pulumi-localcluster.containerd",
  baked: "pulumi-localcluster.baked",
  cacheOf: "pulumi-localcluster.cache-of",
} as const;

export type Labels = Record<string, string>;

export const clusterLabels = ({ clusterId, name }: Pick<Identity, "clusterId" | "name">): Labels => ({
  [LABELS.clusterId]: clusterId,
  [LABELS.cluster]: name,
});

/** A removal that failed, or that a power cut ended, leaves a container that never starts again. */
const isHalfRemoved = ({ State }: Docker.ContainerInfo): boolean => State === "dead" || State === "removing";

export function powerOf(container: Docker.ContainerInfo | undefined): Power {
  if (!container || isHalfRemoved(container)) return "missing";
  return container.State === "running" || container.State === "paused" ? container.State : "stopped";
}

/** One cluster's objects on an engine. */
export class Owned {
  constructor(
    readonly engine: Engine,
    readonly clusterId: string,
  ) {}

  #filters(labels: Labels): { filters: { label: string[] } } {
    const all = Object.entries({ [LABELS.clusterId]: this.clusterId, ...labels });
    return { filters: { label: all.map(([key, value]) => `${key}=${value}`) } };
  }

  containers(labels: Labels = {}): Promise<Docker.ContainerInfo[]> {
    return this.engine.api.listContainers({ all: true, ...this.#filters(labels) });
  }

  async container(host: string): Promise<Docker.ContainerInfo | undefined> {
    return (await this.containers({ [LABELS.host]: host })).find((each) => !isHalfRemoved(each));
  }

  async volumes(labels: Labels = {}): Promise<Docker.VolumeInspectInfo[]> {
    return (await this.engine.api.listVolumes(this.#filters(labels))).Volumes ?? [];
  }

  /** Each node has one. */
  async nodeVolumes(): Promise<Docker.VolumeInspectInfo[]> {
    return (await this.volumes()).filter(({ Labels }) => LABELS.slot in Labels);
  }

  async network(): Promise<Docker.NetworkInspectInfo | undefined> {
    return (await this.engine.api.listNetworks(this.#filters({})))[0];
  }

  createContainer(options: Docker.ContainerCreateOptions): Promise<Docker.Container> {
    const Labels = { ...options.Labels, [LABELS.clusterId]: this.clusterId };
    return this.engine.api.createContainer({ ...options, Labels }).catch((error: unknown) => {
      if (engineStatus(error) !== 409) throw error;
      throw new PermanentError(
        `name: a container called "${options.name}" exists, and is not this cluster's. Remove it, or choose another name.`,
      );
    });
  }

  async removeContainers(labels: Labels = {}): Promise<void> {
    const removals = (await this.containers(labels)).map(async ({ Id }) => {
      const container = this.engine.api.getContainer(Id);
      // A conflict means that a killed run's removal is still under way.
      await tolerating([404, 409], container.remove({ force: true, v: true }));
      await tolerating([404], container.wait({ condition: "removed" }));
    });
    await Promise.all(removals);
  }

  /** Removes containers, and their data. */
  async removeHosts(labels: Labels = {}): Promise<void> {
    await this.removeContainers(labels);
    const volumes = await this.volumes(labels);
    await Promise.all(volumes.map(({ Name }) => tolerating([404], this.engine.api.getVolume(Name).remove())));
  }

  async removeAll(): Promise<void> {
    await this.removeHosts();
    const found = await this.network();
    if (!found) return;
    const attached = await this.engine.api.listContainers({ filters: { network: [found.Id] } });
    if (attached.length > 0) {
      const names = attached.map(({ Names }) => Names[0]?.slice(1)).join(", ");
      throw new PermanentError(
        `The network ${found.Name} is still used by ${names}. Stop that, or run \`docker network disconnect\`, and try again.`,
      );
    }
    await tolerating([404], this.engine.api.getNetwork(found.Id).remove());
  }
}
