// Real kubeadm, etcd, control-plane programs and HAProxy, with no container and no kubelet.
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createAuthority, issueClient } from "../../../provider/engine/kubeadm/certificates.js";
import { resolveSources } from "../../../provider/engine/spec/sources.js";
import { buildPrograms, recipe } from "../../lab/build.js";
import { sampleIdentity } from "../../support/identity.js";
import { quietOperation } from "../../support/operation.js";
import { KUBERNETES_VERSION, programDirectory } from "../../support/programs.js";
import type { Rig } from "../scenarios.js";
import { ProcessDriver, rigFile } from "./process-driver.js";

/** The hosts see these programs, and no real kubelet or systemctl. */
function environment(directory: string, debian: string) {
  const bin = join(directory, "bin");
  const ofKubernetes = ["kubeadm", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
  const programs = {
    ...Object.fromEntries(ofKubernetes.map((name) => [name, join(programDirectory(), name)])),
    etcd: recipe("start-etcd"),
    systemctl: rigFile("systemctl"),
  };
  mkdirSync(bin);
  for (const [name, file] of Object.entries(programs)) symlinkSync(file, join(bin, name));
  return { PATH: `${bin}:${debian}/bin:/usr/sbin:/usr/bin:/sbin:/bin`, ETCD: join(debian, "bin/etcd") };
}

export async function processRig(): Promise<Rig> {
  const debian = await buildPrograms();
  // In memory, so that etcd's and the record's flushes wait for no disk.
  const directory = mkdtempSync("/dev/shm/localcluster-rig-");
  const published = createServer((client) => pipeline(client, connect(driver.socket), client, () => client.destroy()));
  await once(published.listen(0, "127.0.0.1"), "listening");

  const ca = await createAuthority();
  const admin = await issueClient(ca, "admin", "system:masters");
  const identity = sampleIdentity({ name: "ha", cni: "none", port: published.address().port, ca, admin });
  const driver = new ProcessDriver(identity, directory, environment(directory, debian));
  const operation = quietOperation({ env: { LOCALCLUSTER_CACHE: join(directory, "cache") } });
  const sources = await resolveSources({}, operation);
  return {
    cluster: { identity, driver, sources, version: KUBERNETES_VERSION, timeoutSeconds: 180 },
    operation,
    kill: (name) => driver.stop(name),
    logs: () =>
      readdirSync(directory)
        .filter((name) => name.endsWith(".log"))
        .map((name) => `== ${name}\n${readFileSync(join(directory, name), "utf8").slice(-1500)}`)
        .join("\n"),
    async dispose() {
      published.close();
      await driver.removeAll();
      rmSync(directory, { recursive: true, force: true });
    },
  };
}
