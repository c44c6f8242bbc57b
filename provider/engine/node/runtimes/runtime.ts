import type { ArchiveEntry } from "../../base/archive.js";
import type { Operation } from "../../base/operation.js";
import type { Release } from "../../sources/releases.js";
import type { Fields } from "../../spec/documents.js";
import type { Login } from "../../spec/registries.js";

export interface Endpoint {
  readonly url: string;
  readonly insecure?: boolean;
  readonly login?: Login;
}

/** For each registry host, where to pull from, in order. The registry itself is always the last resort. */
export type PullRoutes = Readonly<Record<string, readonly Endpoint[]>>;

/** Where a runtime keeps things on a node. */
export interface Layout {
  readonly socket: string;
  readonly config: string;
  readonly root: string;
  readonly state: string;
  /** That of the engine behind the socket, if there is one. */
  readonly dockerSocket?: string;
}

export interface RuntimeSettings extends Layout {
  readonly cgroupDriver: "systemd" | "cgroupfs";
  readonly pauseImage?: string;
  readonly hasGpus: boolean;
  /** The folder of its downloaded programs. */
  readonly programs: string;
}

/** A .tar.gz of programs. */
export interface ProgramArchive {
  readonly file: string;
  /** The folder in it that holds them. */
  readonly folder: string;
}

/** One container runtime. node-files/runtimes/ has the commands that drive it. */
export interface Runtime {
  /** In a container it has the usual places. On a machine it keeps clear of one that the user runs. */
  layout(isMachine: boolean): Layout;
  /** Why that version of it does not work with that version of Kubernetes. */
  versionProblem(version: string, kubernetes: string): string | undefined;
  /** `installed` is the version that the host has, and `keepsInstalled` says that one which still works is to stay. */
  needsDownload(installed: string | undefined, kubernetes: string, keepsInstalled?: boolean): boolean;
  download(version: string | undefined, release: Release, operation: Operation): Promise<ProgramArchive>;
  /** `own` are the user's fields. */
  configuration(settings: RuntimeSettings, own: Fields): ArchiveEntry[];
  /** The files for the folder of registry settings. Paths are relative to it. */
  registries(routes: PullRoutes): ArchiveEntry[];
}

export const UNIT = "localcluster-runtime";
/** A link to the socket of whichever runtime a node has. */
export const CRI_SOCKET = "unix:///run/localcluster/cri.sock";
export const NVIDIA_RUNTIME = "/usr/bin/nvidia-container-runtime";

export const basicCredentials = ({ username, password }: Login): string =>
  Buffer.from(`${username}:${password}`).toString("base64");
