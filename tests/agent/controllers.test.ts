// The agent's own code, with the agent's own rights, on a real API server and its controllers.
import { existsSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { AGENT_GROUP } from "../../provider/agent/contract.js";
import { balance } from "../../provider/agent/load-balancer.js";
import { provision } from "../../provider/agent/volumes.js";
import { Watched } from "../../provider/agent/watch.js";
import { OWN_ADDONS } from "../../provider/engine/addons/catalog/own.js";
import { writeSettings } from "../../provider/engine/cluster/settings.js";
import { volumeData } from "../../provider/engine/kubernetes/volumes.js";
import { apply } from "../engine/addons/catalog/rendered.js";
import { startApiServer } from "../support/api-server.js";
import { eventually, waitOptions } from "../support/waiting.js";

describe("the node agent", () => {
  const directory = mkdtempSync(join(tmpdir(), "localcluster-volumes-"));
  const [stop, stopBalancing] = [new AbortController(), new AbortController()];
  const pool = ["192.0.2.1", "192.0.2.2"];
  let [server, held] = [];
  const { signal } = waitOptions();
  const post = async (kind: string, body: object) =>
    JSON.parse(await server.client.send("POST", `/api/v1/${kind}`, { signal, body }));
  const field = (what: string, path: string) => () => server.kubectl(["get", what, `-o=jsonpath={${path}}`]);
  async function claim(name: string, more = {}) {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...more };
    const metadata = { name, annotations: { "volume.kubernetes.io/selected-node": "a" } };
    return `pvc-${(await post("namespaces/default/persistentvolumeclaims", { metadata, spec })).metadata.uid}`;
  }

  before(async function () {
    server = await startApiServer(this, "*,-nodelifecycle");
    await writeSettings(server.client, { loadBalancerAddresses: pool }, signal);
    await apply(
      server,
      Object.values(OWN_ADDONS).flatMap((entry) => entry.render({})),
    );
    await post("nodes", { metadata: { name: "a" }, status: { conditions: [{ type: "Ready", status: "True" }] } });
    const credentials = { ...server.connection, ...(await server.issue(`O=${AGENT_GROUP}, CN=agent`)) };
    const shared = { credentials, nodeName: "a", nodes: new Watched(credentials, "/api/v1/nodes", stop.signal) };
    provision({ ...shared, directory, canShare: true }, stop.signal);
    const hold = (addresses) => {
      held = addresses;
    };
    balance({ ...shared, pool, hold }, stopBalancing.signal);
  });
  after(async () => {
    stop.abort();
    stopBalancing.abort();
    await server?.stop();
    rmSync(directory, { recursive: true });
  });

  it("binds claims to folders that anyone may write, and frees each by its reclaim policy", async () => {
    const [freed, kept] = [await claim("freed"), await claim("kept")];
    await eventually("Bound Bound", field("pvc", ".items[*].status.phase"));
    expect(statSync(join(directory, freed)).mode & 0o777).to.equal(0o777);
    await server.client.merge(
      `/api/v1/persistentvolumes/${kept}`,
      { spec: { persistentVolumeReclaimPolicy: "Retain" } },
      signal,
    );
    await server.kubectl(["delete", "pvc", "kept", "freed"]);
    await eventually(`${kept} Released`, field("pv", ".items[*]['metadata.name', 'status.phase']"));
    expect([freed, kept].map((name) => existsSync(join(directory, name)))).to.deep.equal([false, true]);
  });

  it("gives a ReadWriteMany claim a shared folder, whose data belongs to the cluster and to no node", async () => {
    const name = await claim("many", { accessModes: ["ReadWriteMany"] });
    await eventually("Bound", field("pvc/many", ".status.phase"));
    expect(await field(`pv/${name}`, ".spec.local.path")()).to.equal(join(directory, "shared", name));
    expect(await field(`pv/${name}`, ".spec.nodeAffinity")()).to.include("kubernetes.io/os");
    expect(await volumeData(server.client, signal)).to.deep.include({ claim: "default/many", isRetained: false });
    expect(readdirSync(join(directory, "shared"))).to.deep.equal([name]);
    await server.kubectl(["delete", "pvc", "many"]);
    await eventually([], async () => readdirSync(join(directory, "shared")));
  });

  it("expands a claim and its volume, whatever the units", async () => {
    const name = await claim("growing", { resources: { requests: { storage: "900M" } } });
    await eventually("900M", field("pvc/growing", ".status.capacity.storage"));
    for (const storage of ["1G", "1Gi", "1500Mi", "2e9", "1Ti"]) {
      const path = "/api/v1/namespaces/default/persistentvolumeclaims/growing";
      await server.client.merge(path, { spec: { resources: { requests: { storage } } } }, signal);
      await eventually(storage, field("pvc/growing", ".status.capacity.storage"));
      expect(await field(`pv/${name}`, ".spec.capacity.storage")()).to.equal(storage);
    }
  });

  it("says why it cannot serve a claim", async () => {
    const name = await claim("block", { volumeMode: "Block" });
    await eventually(true, async () =>
      (await field("events", ".items[*].message")()).includes("with volumeMode: Block"),
    );
    expect(existsSync(join(directory, name))).to.equal(false);
  });

  it("gives Services the pool's addresses, reuses a freed one, and loses them with the addon", async () => {
    const addresses = field("services", ".items[*].status.loadBalancer.ingress[*].ip");
    const spec = { type: "LoadBalancer", ports: [{ port: 80 }] };
    for (const name of "abc") await post("namespaces/default/services", { metadata: { name }, spec });
    await eventually("192.0.2.1 192.0.2.2", addresses);
    await server.kubectl(["delete", "service", "a"]);
    await eventually("192.0.2.2 192.0.2.1", addresses);
    await eventually(pool, async () => held.toSorted());

    stopBalancing.abort();
    await writeSettings(server.client, {}, signal);
    expect(await addresses()).to.equal("");
  });
});
