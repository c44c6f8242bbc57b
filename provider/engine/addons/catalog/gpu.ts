import { section } from "../../spec/properties.js";
import { flag } from "../../spec/scalars.js";
import { type CatalogEntry, catalogEntry, dnsName, extraArgsValue, imageValue, value } from "./entry.js";
import { serviceAccount } from "./rbac.js";
import { type App, daemonSet, nodeFolder } from "./workloads.js";

const app: App = { name: "nvidia-device-plugin", namespace: "kube-system" };

export const gpu: CatalogEntry = catalogEntry({
  about: "NVIDIA's device plugin, which offers a node's GPUs to pods as `nvidia.com/gpu`.",
  values: section({
    image: imageValue("nvcr.io/nvidia/k8s-device-plugin:v0.20.0"),
    requireDriver: value(
      flag.default(false),
      "Fail on a node where NVIDIA's driver cannot be reached. Otherwise the plugin idles there.",
    ),
    runtimeClassName: value(
      dnsName("nvidia").optional(),
      "A RuntimeClass of yours that selects NVIDIA's runtime, where that is not the nodes' default.",
      "the default runtime",
    ),
    extraArgs: extraArgsValue,
  }),
  objects: ({ image, requireDriver, runtimeClassName, extraArgs }) => [
    serviceAccount(app),
    daemonSet(app, {
      priorityClassName: "system-node-critical",
      // It talks to the kubelet only.
      automountServiceAccountToken: false,
      ...(runtimeClassName && { runtimeClassName }),
      mounts: [nodeFolder("device-plugins", "/var/lib/kubelet/device-plugins")],
      container: {
        image,
        command: ["nvidia-device-plugin"],
        args: [`--fail-on-init-error=${requireDriver}`, ...extraArgs],
        resources: { requests: { cpu: "10m", memory: "32Mi" } },
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
      },
    }),
  ],
});
