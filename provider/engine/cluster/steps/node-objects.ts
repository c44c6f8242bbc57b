// The steps that change only objects in the API.

import { waitFor } from "../../base/waiting.js";
import { writeDns } from "../../kubernetes/coredns.js";
import { drain } from "../../kubernetes/drain.js";
import { cordonPatch, type KubeNode, labelsAndTaintsPatch, nodePath, uncordonPatch } from "../../kubernetes/nodes.js";
import { readRecord } from "../../node/record.js";
import { awaitNodes } from "../readiness.js";
import type { Actions, StepOf } from "../step.js";
import type { Context } from "./context.js";

/** Tries again when the kubelet has not registered yet, or a controller wrote in between. */
export function labelNode(context: Context, { node }: StepOf<"label-node">): Promise<void> {
  const { api } = context;
  return waitFor(`the Node ${node.name}`, context, async (signal) => {
    const patch = labelsAndTaintsPatch(await api.get<KubeNode>(nodePath(node.name), signal), node);
    if (patch) await api.merge(nodePath(node.name), patch, signal);
    return undefined;
  });
}

export async function cordon({ api, signal }: Context, { host }: Actions["cordon"]): Promise<void> {
  const node = await api.find<KubeNode>(nodePath(host), signal);
  if (node) await api.merge(nodePath(host), cordonPatch(node), signal);
}

export async function drainTemporarily(context: Context, step: Actions["drain"]): Promise<void> {
  await cordon(context, step);
  await drain(context.api, step.host, context, "for a while");
}

export async function uncordon({ api, signal }: Context, { host }: Actions["cordon"]): Promise<void> {
  const node = await api.find<KubeNode>(nodePath(host), signal);
  if (node) await api.merge(nodePath(host), uncordonPatch(node), signal);
}

export function deleteNode({ api, signal }: Context, { host }: StepOf<"delete-node">): Promise<void> {
  return api.remove(nodePath(host), signal);
}

export async function configureDns(context: Context, { dns, controlPlanes }: Actions["configure-dns"]): Promise<void> {
  const { cluster, api, signal } = context;
  const { machine } = await readRecord(cluster.driver.host(controlPlanes[0] ?? ""), signal);
  // The scheduler spreads pods only over the nodes that are Ready.
  if (dns.replicas > 1) await awaitNodes(context, controlPlanes);
  await writeDns(api, { ...dns, machine }, signal);
}
