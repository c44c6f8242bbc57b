// What kubeadm or containerd would reject, among the arguments that a preview knows already.
import { UNKNOWN } from "../../base/unknown.js";
import { containerdProblems } from "../../spec/containerd-problems.js";
import { kubeletProblems, patchProblems } from "../../spec/kubeadm/problems.js";
import type { ClusterInputs } from "../state.js";
import { partOf } from "./arguments.js";

const RUNTIME_KEYS = ["containerRuntime", "runtimeOptions", "kubernetes"] as const;

/** For when some argument is unknown, which skips the check of the cluster as a whole. */
export function configurationProblems({ args, version: given }: ClusterInputs): string[] {
  const version = given === UNKNOWN ? undefined : given;
  const runtime = partOf(args, ...RUNTIME_KEYS);
  const nodes = (["controlPlanes", "workers"] as const).flatMap((list) => partOf(args, list)?.[list] ?? []);
  return [
    ...kubeletProblems("every node", partOf(args, "nodeDefaults")?.nodeDefaults.kubelet ?? {}, version),
    ...nodes.flatMap(({ name, kubelet }) => kubeletProblems(name, kubelet, version)),
    ...(runtime ? containerdProblems(runtime) : []),
    ...patchProblems(partOf(args, "kubeadmConfigPatches")?.kubeadmConfigPatches ?? [], version),
  ];
}
