import { join } from "node:path";
import { buildKind } from "../../tests/lab/build.js";
import { isInLab } from "../../tests/lab/layout.js";
import { KUBERNETES_VERSION } from "../../tests/support/programs.js";
import { outputOf } from "./commands.js";
import { type Contender, NAME } from "./contender.js";
import { buildKindImage } from "./kind-image.js";

/** The stand-in image sets the pod network up itself, and has no cgroup for the kubelet. */
const FOR_STAND_IN = {
  networking: { disableDefaultCNI: true },
  kubeadmConfigPatches: [
    JSON.stringify({ kind: "KubeletConfiguration", cgroupRoot: "/", resolvConf: "/etc/pods.conf" }),
  ],
};

export async function kind(directory: string): Promise<Contender & { version: string }> {
  const program = isInLab() ? join(await buildKind(), "kind") : "kind";
  if ((await outputOf([program, "get", "clusters"])).split("\n").includes(NAME))
    throw new Error(`kind has a cluster called "${NAME}". Delete it first.`);
  const image = isInLab() ? await buildKindImage() : `kindest/node:v${KUBERNETES_VERSION}`;
  if (!isInLab()) await outputOf(["docker", "pull", image]);
  const kubeconfig = join(directory, "kind.kubeconfig");
  const which = [`--name=${NAME}`, `--kubeconfig=${kubeconfig}`];
  return {
    version: (await outputOf([program, "--version"])).trim(),
    kubeconfig,
    label: `io.x-k8s.kind.cluster=${NAME}`,
    create(workers) {
      const nodes = ["control-plane", ...Array(workers).fill("worker")].map((role) => ({ role }));
      const config = { kind: "Cluster", apiVersion: "kind.x-k8s.io/v1alpha4", nodes, ...(isInLab() && FOR_STAND_IN) };
      return outputOf(
        [program, "create", "cluster", ...which, `--image=${image}`, "--config=-"],
        JSON.stringify(config),
      );
    },
    remove: () => outputOf([program, "delete", "cluster", ...which]),
  };
}
