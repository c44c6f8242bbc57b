import type { ArchiveEntry } from "../archive.js";
import type { Login } from "../spec/registries.js";

export interface Endpoint {
  readonly url: string;
  readonly insecure?: boolean;
  readonly login?: Login;
}

/** For each registry host, where to pull from, in order. The registry itself is always the last resort. */
export type PullRoutes = Readonly<Record<string, readonly Endpoint[]>>;

/** What preparing a host and kubeadm need to know about a container runtime. */
export interface Runtime {
  readonly unit: string;
  readonly socket: string;
  readonly packages: readonly string[];
  configuration(pauseImage: string): ArchiveEntry[];
  /** The files for the folder of registry settings, which is read at each pull. Paths are relative to it. */
  registries(routes: PullRoutes): ArchiveEntry[];
}

export const basicCredentials = ({ username, password }: Login): string =>
  Buffer.from(`${username}:${password}`).toString("base64");
