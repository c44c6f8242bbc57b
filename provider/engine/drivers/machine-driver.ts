// What the drivers share whose hosts have a kernel of their own.
import type { Readable } from "node:stream";
import type { Operation } from "../base/operation.js";
import type { Sources } from "../base/outbound.js";
import { systemOf } from "../node/provision.js";
import { stageRelease } from "../node/release.js";
import type { Identity } from "../spec/identity.js";
import type { Host } from "../transport/host.js";
import { type Engine, findEngine } from "./docker/engine.js";
import { exportImage, imageId } from "./docker/local-images.js";
import type { HostState, SidecarState } from "./driver.js";

export interface MachineCluster {
  readonly identity: Identity;
  readonly sources: Sources;
  readonly timeoutSeconds: number;
}

export abstract class MachineDriver {
  #engine?: Promise<Engine>;

  constructor(
    protected readonly cluster: MachineCluster,
    protected readonly operation: Operation,
  ) {}

  abstract host(name: string): Host;

  /** The arguments that need a sidecar are refused for machines. */
  async sidecars(): Promise<SidecarState[]> {
    return [];
  }

  async runSidecar(): Promise<void> {
    throw new Error("Only a cluster of containers has sidecars.");
  }

  /** A machine keeps all that it has. The kubelet holds back what is over the limits. */
  async limit(): Promise<void> {}

  async stage(
    hosts: readonly Pick<HostState, "name" | "role">[],
    version: string,
    operation: Operation,
  ): Promise<void> {
    const { sources, timeoutSeconds } = this.cluster;
    const targets = await Promise.all(
      hosts.map(async ({ name, role }) => ({
        host: this.host(name),
        role,
        ...(await systemOf(this.host(name), operation.signal)),
      })),
    );
    for (const architecture of new Set(targets.map((each) => each.architecture))) {
      const alike = targets.filter((each) => each.architecture === architecture);
      await stageRelease(alike, { version, architecture, sources }, timeoutSeconds, operation);
    }
  }

  /** `images` may name those of an engine on the user's machine. */
  #usersEngine(): Promise<Engine> {
    this.#engine ??= findEngine(this.operation.env);
    return this.#engine;
  }

  async imageId(name: string): Promise<string | undefined> {
    return imageId(await this.#usersEngine(), name, "any platform");
  }

  async exportImage(name: string, signal: AbortSignal): Promise<Readable> {
    return exportImage(await this.#usersEngine(), name, signal);
  }
}
