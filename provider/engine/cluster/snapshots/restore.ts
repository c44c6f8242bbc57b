// Replaces a cluster's data with a snapshot's. It needs no API, and can be run again if it is cut short.
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { withLock } from "../../base/lock.js";
import type { Operation } from "../../base/operation.js";
import { hostAndPort } from "../../base/subnets.js";
import type { HostState } from "../../drivers/driver.js";
import { restartKubelet } from "../../node/kubeadm/kubelet.js";
import { imageIn } from "../../node/kubeadm/manifests.js";
import { PATHS, program } from "../../node/paths.js";
import { fullImageName } from "../../spec/images.js";
import { execute, readFile, writeFiles } from "../../transport/host.js";
import type { Cluster } from "../cluster.js";
import { readComponents } from "../observe.js";
import { type Context, withContext } from "../steps/context.js";
import { awaitApi } from "../steps/endpoint.js";
import { uploadConfig } from "../steps/upload-config.js";
import { adopt } from "./adopt.js";
import { targetNodeOf } from "./compatibility.js";
import { type Description, PARTS, volumesPart } from "./file.js";
import { sharesVolumes } from "./shared-volumes.js";
import { withUnpacked } from "./unpack.js";

const PEER_PORT = 2380;

const peerUrl = ({ addresses }: HostState): string => `https://${hostAndPort(addresses[0], PEER_PORT)}`;

async function unpackEtcd(
  { cluster, signal }: Context,
  state: HostState,
  all: readonly HostState[],
  folder: string,
): Promise<void> {
  const host = cluster.driver.host(state.name);
  const files = [PARTS.etcd, PARTS.signingKey, PARTS.verifyingKey].map((part) => {
    return { path: `${PATHS.restoring}/${part}`, content: { file: join(folder, part) }, mode: 0o600 };
  });
  await writeFiles(host, files, signal);
  const image = imageIn(await readFile(host, `${PATHS.manifests}/etcd.yaml`, signal));
  const members = all.map((each) => `${each.name}=${peerUrl(each)}`).join(",");
  const flags = [
    `--name=${state.name}`,
    `--initial-cluster=${members}`,
    `--initial-advertise-peer-urls=${peerUrl(state)}`,
  ];
  await execute(host, [program("restore-data"), "unpack", fullImageName(image), ...flags], { signal });
}

async function replaceData(
  context: Context,
  snapshot: Description,
  hosts: readonly HostState[],
  folder: string,
): Promise<void> {
  const { cluster, operation, signal } = context;
  const { driver, identity } = cluster;
  const controlPlanes = hosts.filter(({ role }) => role === "control-plane");
  const targetOf = (node: string): string => targetNodeOf(node, snapshot.name, identity.name, hosts);
  const names = hosts.map(({ name }) => name);
  const onAll = (some: readonly HostState[], ...argv: string[]): Promise<unknown> =>
    Promise.all(some.map(({ name }) => execute(driver.host(name), argv, { signal })));

  operation.status("unpacking the snapshot on the nodes");
  await onAll(hosts, "rm", "-rf", PATHS.restoring);
  await Promise.all(controlPlanes.map((host) => unpackEtcd(context, host, controlPlanes, folder)));
  await onAll(hosts, "mkdir", "-p", `${PATHS.restoring}/volumes`);
  for (const node of snapshot.volumesOf) {
    const argv = ["tar", "--extract", "--numeric-owner", `--directory=${PATHS.restoring}/volumes`];
    const stdin = createReadStream(join(folder, volumesPart(node)));
    await execute(driver.host(targetOf(node)), argv, { signal, stdin });
  }

  // Nothing has changed up to here.
  operation.status("replacing the cluster's data");
  await onAll(hosts, program("halt-pods"));
  await onAll(hosts, program("restore-data"), "switch");
  await onAll(controlPlanes, "systemctl", "start", "kubelet");
  await awaitApi(context);
  // Where nodes share no folder, the shared volumes belong to the node that was given them.
  const first = targetOf(snapshot.volumesOf[0] ?? "");
  const ofShared = (await sharesVolumes(driver.host(first), signal)) ? undefined : first;
  await adopt(context, names, (node) => (node ? targetOf(node) : ofShared));
  // A kubelet registers its Node only when it starts.
  await Promise.all(names.map((name) => restartKubelet(driver.host(name), context, ["localcluster-agent"])));

  const host = controlPlanes[0]?.name ?? "";
  const controlPlane = {
    ...(await readComponents(cluster, host, signal)),
    version: cluster.version,
    leaderElection: controlPlanes.length > 1,
  };
  await uploadConfig(context, { host, controlPlane });
}

/** The file is checked, and every node has unpacked its part, before anything changes. */
export const restoreSnapshot = (cluster: Cluster, file: string, outer: Operation): Promise<void> =>
  withLock(cluster.identity.clusterId, outer, (operation) =>
    withUnpacked(file, cluster, operation, async (snapshot, folder) => {
      const hosts = await cluster.driver.hosts();
      await withContext(cluster, operation, (context) => replaceData(context, snapshot, hosts, folder));
    }),
  );
