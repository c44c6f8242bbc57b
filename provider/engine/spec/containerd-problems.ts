// What keeps containerd, or its CRI plugin, from starting once it is merged into our configuration.
import { isRecord, type Path, valueAt } from "../base/unknown.js";
import type { ClusterSpec } from "./cluster.js";
import { CONTAINERD_CONFIGURATION } from "./containerd-fields.js";
import type { Fields } from "./documents.js";
import { describeProblem, type FieldProblem, fieldProblems } from "./field-types.js";
import { CRI_PLUGIN } from "./reserved.js";

const CRI = ["plugins", CRI_PLUGIN];
const REGISTRY = [...CRI, "registry"];
const RUNTIMES = [...CRI, "containerd", "runtimes"];
const SNAPSHOTTERS = ["overlayfs", "native", "blockfile", "btrfs", "devmapper", "erofs", "zfs", "aufs"];

const keysAt = (config: Fields, path: Path): string[] => {
  const table = valueAt(config, path);
  return isRecord(table) ? Object.keys(table) : [];
};

const refuseIf = (condition: unknown, path: Path, message: string): FieldProblem[] =>
  condition ? [{ path, message }] : [];

/** Ours sets one, unless the user's takes it away. */
function hasConfigPath(config: Fields): boolean {
  const registry = valueAt(config, REGISTRY);
  return !isRecord(registry) || (registry.config_path !== "" && registry.config_path !== null);
}

function ofEveryVersion(config: Fields): FieldProblem[] {
  const [mirrors, snapshotter, defaultRuntime] = [
    [...REGISTRY, "mirrors"],
    [...CRI, "containerd", "snapshotter"],
    [...CRI, "containerd", "default_runtime_name"],
  ];
  const namesOther = (path: Path, known: readonly string[]): boolean => {
    const name = valueAt(config, path);
    // An imported file may define it.
    return typeof name === "string" && !known.includes(name) && !valueAt(config, ["imports", 0]);
  };
  return [
    ...refuseIf(
      Number(config.version) > 2,
      ["version"],
      "these fields are merged into a file of version 2. Remove it.",
    ),
    ...keysAt(config, ["plugins"]).flatMap((name) =>
      refuseIf(
        config.version !== 1 && !/^io\.containerd\..*\./.test(name),
        ["plugins", name],
        `must be a plugin's full name, such as "${CRI_PLUGIN}".`,
      ),
    ),
    ...refuseIf(
      keysAt(config, mirrors).length > 0 && hasConfigPath(config),
      mirrors,
      "containerd refuses it beside config_path, which is set for you. Use registries.mirrors.",
    ),
    ...refuseIf(
      namesOther(snapshotter, ["", ...SNAPSHOTTERS, ...keysAt(config, ["proxy_plugins"])]),
      snapshotter,
      "containerd has no such snapshotter. Add it to proxy_plugins, or remove this.",
    ),
    // A node with GPUs has the runtime "nvidia" too, and a ClusterNode may have them.
    ...refuseIf(
      namesOther(defaultRuntime, ["runc", "nvidia", ...keysAt(config, RUNTIMES)]),
      defaultRuntime,
      'names no runtime. Add it to runtimes, or use "runc".',
    ),
    ...keysAt(config, RUNTIMES).flatMap((name) => {
      const flag = (key: string): unknown => valueAt(config, [...RUNTIMES, name, key]);
      const all = "privileged_without_host_devices_all_devices_allowed";
      const isAlone = flag(all) && !flag("privileged_without_host_devices");
      return refuseIf(isAlone, [...RUNTIMES, name, all], "needs privileged_without_host_devices. Set that too.");
    }),
    ...["disabled_plugins", "required_plugins"].flatMap((key) =>
      refuseIf(
        [config[key] ?? []].flat().some((name) => !`${name}`.includes(".")),
        [key],
        'must name each plugin in full, such as "io.containerd.snapshotter.v1.zfs".',
      ),
    ),
  ];
}

/** containerd 2 ignores these, or takes them. */
function ofVersion1(config: Fields): FieldProblem[] {
  const isLegacyRuntime = JSON.stringify(config).includes("io.containerd.runtime.v1.linux");
  const ofLegacyRuntime = [
    [...CRI, "systemd_cgroup"],
    [...CRI, "containerd", "no_pivot"],
    ...keysAt(config, RUNTIMES).flatMap((name) =>
      ["runtime_engine", "runtime_root"].map((key) => [...RUNTIMES, name, key]),
    ),
  ];
  return [
    ...keysAt(config, [...REGISTRY, "configs"]).flatMap((host) =>
      refuseIf(
        valueAt(config, [...REGISTRY, "configs", host, "tls"]) && hasConfigPath(config),
        [...REGISTRY, "configs", host, "tls"],
        "containerd refuses it beside config_path, which is set for you. Use registries.insecure or trustedCaCertificates.",
      ),
    ),
    ...ofLegacyRuntime.flatMap((path) =>
      refuseIf(
        valueAt(config, path) && !isLegacyRuntime,
        path,
        "containerd refuses it with runc's current shim. Use that runtime's options, or runtimeOptions.cgroupDriver.",
      ),
    ),
  ];
}

/** Unless a version is asked for, only a node knows which one it runs. */
export function containerdProblems(spec: ClusterSpec): string[] {
  const { config, version } = spec.runtimeOptions;
  if (spec.containerRuntime !== "containerd" || !config) return [];
  const isCriOff = [config.disabled_plugins].flat().includes(CRI_PLUGIN);
  return [
    // containerd ignores a key that it does not know.
    ...fieldProblems(CONTAINERD_CONFIGURATION, config, { isComplete: false }),
    ...ofEveryVersion(config),
    ...(version?.startsWith("1.") ? ofVersion1(config) : []),
    ...refuseIf(isCriOff && spec.kubernetes, ["disabled_plugins"], `the kubelet needs "${CRI_PLUGIN}". Take it out.`),
  ].map((problem) => describeProblem(["runtimeOptions", "config"], problem));
}
