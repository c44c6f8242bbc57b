// A kind file's nodes, as the arguments that list them.
import { posix } from "node:path";
import { valueAt } from "../../base/unknown.js";
import type { Fields } from "../documents.js";
import type { Entry } from "../file-entry.js";
import { hidesNodeFiles, KUBELET_LOGINS } from "../reserved.js";
import { isSupported, SUPPORTED_VERSIONS, versionInTag } from "../supported-versions.js";
import { allowedFields, PATCH_KEYS, type Patches, patchesIn } from "./kubeadm-patches.js";
import { type Registration, registrationOf } from "./registration.js";
import { compact, flagIn, portIn, textsIn } from "./scalars.js";
import { merged } from "./settings.js";

const NODE_KEYS = ["role", "image", "labels", "extraMounts", "extraPortMappings", ...PATCH_KEYS] as const;
const ROLES = ["control-plane", "worker"] as const;
const CONTROL_PLANE_TAINT = { key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" };
const OFFICIAL_IMAGE = /^(?:docker\.io\/)?kindest\/node:v(\d+\.\d+\.\d+)(?:@sha256:[0-9a-f]+)?$/;

export interface KindNode {
  readonly role: (typeof ROLES)[number];
  /** The one that it gets from its place in its list. */
  readonly name: string;
  /** The control plane on which kind runs `kubeadm init`. */
  readonly isFirst: boolean;
  readonly fields: Record<(typeof NODE_KEYS)[number], Entry>;
  readonly patches: Patches;
  readonly registration: Registration;
}

export function nodesIn(list: Entry, ofCluster: Patches): KindNode[] {
  const items = list.items();
  // With no nodes, kind makes one that has no settings.
  const given = items.length > 0 ? items : [list.atLine(1)];
  const counts = { "control-plane": 0, worker: 0 };
  const nodes = given.map((item): KindNode => {
    const fields = item.fields(NODE_KEYS);
    const role = fields.role.choice(ROLES) ?? "control-plane";
    const number = ++counts[role];
    const [isFirst, patches] = [role === "control-plane" && number === 1, patchesIn(fields)];
    const registration = registrationOf(ofCluster, patches, isFirst);
    return { role, name: `${role}-${number}`, isFirst, fields, patches, registration };
  });
  if (counts["control-plane"] === 0) list.refuse('has no control plane. Give a node the role "control-plane".');
  return nodes;
}

function imageArguments(nodes: readonly KindNode[]): Fields {
  const images = nodes.flatMap(({ fields: { image: entry } }) => {
    const image = entry.text();
    return image ? { entry, image, version: OFFICIAL_IMAGE.exec(image)?.[1] } : [];
  });
  const [first] = images;
  for (const { entry, image, version } of images) {
    const tagged = versionInTag(image);
    if (tagged && !isSupported(tagged))
      entry.refuse(`Kubernetes ${tagged} is not supported. Choose ${SUPPORTED_VERSIONS}, or remove the image.`);
    else if ((version ?? image) !== (first?.version ?? first?.image))
      entry.refuse("differs from an earlier node's. All nodes run one version, so give them the same image.");
  }
  return first?.version ? { kubernetesVersion: first.version } : { nodeImage: first?.image };
}

function mountIn(entry: Entry): Fields {
  const fields = entry.fields(["hostPath", "containerPath", "readOnly", "selinuxRelabel", "propagation"]);
  const [hostPath, nodePath] = [fields.hostPath.text(), fields.containerPath.text()];
  if (!hostPath || !nodePath) entry.refuse("must have a hostPath and a containerPath.");
  else if (posix.normalize(nodePath) === KUBELET_LOGINS)
    fields.containerPath.refuse(
      "that file is written for you. Remove the mount, and use the argument registries.auth.",
    );
  else if (hidesNodeFiles(nodePath))
    fields.containerPath.refuse("would hide files that the node needs. Choose another folder, or remove the mount.");
  if (flagIn(fields.selinuxRelabel))
    fields.selinuxRelabel.refuse("has no equivalent. Remove it, and label the folder yourself with chcon.");
  const propagation = fields.propagation.choice(["None", "HostToContainer", "Bidirectional"]);
  return compact({ hostPath, nodePath, readOnly: flagIn(fields.readOnly), propagation });
}

export const mountPathsOf = (nodes: readonly KindNode[]): string[] =>
  nodes.flatMap(({ fields }) =>
    fields.extraMounts.items().flatMap((mount) => mount.field("containerPath").text() ?? []),
  );

function portMappingIn(entry: Entry, node: string): Fields {
  const fields = entry.fields(["containerPort", "hostPort", "listenAddress", "protocol"]);
  const [port, hostPort] = [portIn(fields.containerPort), portIn(fields.hostPort)];
  const protocol = fields.protocol.text()?.toLowerCase();
  if (port === 0) fields.containerPort.refuse("must be a port, from 1 to 65535.");
  if (hostPort === 0) fields.hostPort.refuse("a random port has no equivalent. Choose one.");
  if (protocol && protocol !== "tcp" && protocol !== "udp")
    fields.protocol.refuse("only TCP and UDP can be published. Use one of them, or remove the mapping.");
  return compact({ listenAddress: fields.listenAddress.text(), hostPort, port, protocol, node });
}

function taintsOf({ role, registration }: KindNode, isAlone: boolean, areOwn: boolean): unknown[] {
  const { taints = role === "control-plane" && areOwn ? [CONTROL_PLANE_TAINT] : [], flagTaints } = registration;
  // kind takes it off a node that has no other beside it.
  const kept = taints.filter((taint) => !isAlone || valueAt(taint, ["key"]) !== CONTROL_PLANE_TAINT.key);
  return [...kept, ...flagTaints];
}

export function nodeArguments(nodes: readonly KindNode[]): Fields {
  // Once one control plane has taints of its own, each has to list kubeadm's.
  const hasOwnTaints =
    nodes.some(({ role }) => role === "worker") &&
    nodes.some(({ role, registration }) => role === "control-plane" && registration.taints);
  function settingsOf(node: KindNode): Fields {
    const { fields, patches, registration, isFirst } = node;
    // The first node's KubeletConfiguration is the cluster's. A flag overrides a field.
    const kubelet = [...merged(isFirst ? [] : patches.KubeletConfiguration), ...registration.kubelet];
    return compact({
      labels: { ...textsIn(fields.labels), ...registration.labels },
      taints: taintsOf(node, nodes.length === 1, hasOwnTaints),
      mounts: fields.extraMounts.items().map(mountIn),
      kubelet: allowedFields("KubeletConfiguration", kubelet),
    });
  }
  function listOf(role: KindNode["role"], usualCount: number): Fields[] | number | undefined {
    const list = nodes.filter((node) => node.role === role).map(settingsOf);
    if (list.some((settings) => Object.keys(settings).length > 0)) return list;
    return list.length === usualCount ? undefined : list.length;
  }
  return compact({
    ...imageArguments(nodes),
    controlPlanes: listOf("control-plane", 1),
    workers: listOf("worker", 0),
    scheduleOnControlPlanes: hasOwnTaints || undefined,
    ports: nodes.flatMap(({ fields, name }) =>
      fields.extraPortMappings.items().map((each) => portMappingIn(each, name)),
    ),
  });
}
