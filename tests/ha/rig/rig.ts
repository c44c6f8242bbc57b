// Real kubeadm, etcd, control-plane programs and HAProxy, with no container and no kubelet.
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { globSync } from "tinyglobby";
import { createAuthority, issueClient } from "../../../provider/engine/node/kubeadm/certificates.js";
import { resolveSources } from "../../../provider/engine/spec/sources.js";
import { installRig, labObstacle, recipe } from "../../lab/build.js";
import { sampleIdentity } from "../../support/identity.js";
import { quietOperation } from "../../support/operation.js";
import { KUBERNETES_VERSION, programsOfVersion, skip } from "../../support/programs.js";
import type { Rig } from "../scenarios.js";
import { ProcessDriver, rigFile } from "./process-driver.js";
import { serveRelease } from "./release-site.js";

const OF_KUBERNETES = ["kubeadm", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

/** The hosts see these programs, and no real kubelet or systemctl. */
function environment(directory: string, debian: string, version: string) {
  const bin = join(directory, "bin");
  const programs = {
    ...Object.fromEntries(OF_KUBERNETES.map((name) => [name, join(programsOfVersion(version), name)])),
    etcd: recipe("start-etcd"),
    node: process.execPath,
    ctr: rigFile("ctr"),
    systemctl: rigFile("systemctl"),
  };
  mkdirSync(bin);
  for (const [name, file] of Object.entries(programs)) symlinkSync(file, join(bin, name));
  // What the images of the version that it may be upgraded to would hold.
  const upgraded = join(directory, "images", KUBERNETES_VERSION);
  mkdirSync(upgraded, { recursive: true });
  for (const name of OF_KUBERNETES)
    symlinkSync(join(programsOfVersion(KUBERNETES_VERSION), name), join(upgraded, name));
  return {
    IMAGES: join(directory, "images"),
    PATH: `${bin}:${debian}/bin:/usr/sbin:/usr/bin:/sbin:/bin`,
    ETCD: join(debian, "bin/etcd"),
    BORN_AS: version,
  };
}

/** `made` are fields of the cluster's identity. */
export async function processRig(context: Mocha.Context, version = KUBERNETES_VERSION, made = {}): Promise<Rig> {
  const obstacle = labObstacle();
  if (obstacle && process.env.CI) throw new Error(`The rig cannot run, and CI skips nothing: ${obstacle}.`);
  if (obstacle) skip(context, `the rig cannot run here: ${obstacle}`);
  const debian = await installRig();
  // In memory, so that etcd's and the record's flushes wait for no disk.
  const directory = mkdtempSync("/dev/shm/localcluster-rig-");
  const published = createServer((client) => pipeline(client, connect(driver.socket), client, () => client.destroy()));
  await once(published.listen(0, "127.0.0.1"), "listening");

  const ca = made.ca ?? (await createAuthority());
  const admin = await issueClient(ca, "admin", "system:masters");
  const identity = sampleIdentity({ name: "ha", cni: "none", port: published.address().port, ca, admin, ...made });
  const driver = new ProcessDriver(identity, directory, environment(directory, debian, version));
  const operation = quietOperation({ env: { LOCALCLUSTER_CACHE: join(directory, "cache") } });
  const site = await serveRelease(KUBERNETES_VERSION);
  const sources = await resolveSources(site.sources, operation);
  return {
    cluster: { identity, driver, sources, version, timeoutSeconds: 180 },
    operation,
    kill: (name) => driver.stop(name),
    logs: () =>
      globSync(["*.log", "*/logs/pods/**/*.log"], { cwd: directory })
        .map((name) => `== ${name}\n${readFileSync(join(directory, name), "utf8").slice(-600)}`)
        .join("\n"),
    async dispose() {
      published.close();
      site.close();
      await driver.removeAll();
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
