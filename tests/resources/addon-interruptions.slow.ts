import { setMaxListeners } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { expect } from "chai";
import pMap from "p-map";
import { AddonResource } from "../support/addon-resource.js";
import { claim, configMap } from "../support/addons.js";
import { apiProxy } from "../support/api-proxy.js";
import { sharedApiServer } from "../support/api-server.js";
import { writeSampleChart } from "../support/charts.js";
import { quietOperation } from "../support/operation.js";
import { needProgram } from "../support/programs.js";
import { Stack } from "../support/stack.js";

const PROGRAMS = {
  old: [configMap("edited", { v: "old" }), configMap("dropped", { v: "old" }), claim("data")],
  new: [configMap("edited", { v: "new" }), configMap("added", { v: "new" })],
};

describe("an addon that is cut short", () => {
  let server;
  let folder: string;
  let env: NodeJS.ProcessEnv;
  let count = 0;
  const { signal } = quietOperation();
  setMaxListeners(0, signal);

  before(async function () {
    server = await sharedApiServer(this);
    env = { ...process.env, PATH: process.env.PATH + delimiter + dirname(needProgram(this, "helm")) };
    folder = mkdtempSync(join(tmpdir(), "localcluster-interrupted-"));
    writeSampleChart(folder);
  });
  after(() => folder && rmSync(folder, { recursive: true }));

  async function newNamespace() {
    const name = `cut-${count++}`;
    await server.client.send("POST", "/api/v1/namespaces", { signal, body: { metadata: { name } } });
    return name;
  }

  /** The objects in a namespace, by name. */
  async function contentsOf(namespace: string) {
    const lists = ["configmaps", "secrets", "persistentvolumeclaims"].map((plural) =>
      server.client.list(`/api/v1/namespaces/${namespace}/${plural}`, signal),
    );
    const all = (await Promise.all(lists)).flat();
    const present = all.filter(({ metadata }) => !metadata.deletionTimestamp && metadata.name !== "kube-root-ca.crt");
    return Object.fromEntries(present.map((object) => [object.metadata.name, object]));
  }

  async function expectNothingLeft(namespace: string, id: string) {
    expect(await contentsOf(namespace)).to.deep.equal({});
    for (const plural of ["configmaps", "secrets"]) {
      const path = `/api/v1/namespaces/kube-system/${plural}/localcluster-addon-${id}`;
      expect(await server.client.find(path, signal)).to.equal(undefined);
    }
  }

  /** Runs `scenario` with a fault at its first write, its second, and so on to its last. Returns how many there were. */
  async function atEveryWrite(how: "kill" | "failure", scenario) {
    async function play(at: number) {
      const [proxy, namespace] = [await apiProxy(server), await newNamespace()];
      const addon = new AddonResource(namespace, { env, projectDirectory: folder });
      const up = (args: object) => addon.up({ kubeconfig: proxy.kubeconfig, namespace, skipAwait: true, ...args });
      let writes = 0;
      async function cut(run: () => Promise<unknown>) {
        proxy.set({ at, afterwards: how === "kill" ? () => addon.kill() : undefined });
        const hasFailed = await run().then(
          () => false,
          () => true,
        );
        expect(hasFailed).to.equal(at > 0);
        writes = proxy.state.writes;
        proxy.set();
      }
      try {
        await scenario({ addon, namespace, up, cut });
        const id = addon.identity.id;
        await addon.destroy();
        await expectNothingLeft(namespace, id);
        return writes;
      } catch (error) {
        error.message = `after a ${how} at write ${at}: ${error.message}`;
        throw error;
      } finally {
        proxy.close();
      }
    }
    const points = Array.from({ length: await play(0) }, (_, index) => index + 1);
    expect(points.length).to.be.at.least(3);
    await pMap(points, play, { concurrency: 4 });
  }

  async function expectProgram(namespace: string, which: keyof typeof PROGRAMS) {
    const { data: _, ...found } = await contentsOf(namespace);
    const valuesOf = (objects) => objects.flatMap(({ metadata, data }) => (data ? `${metadata.name}=${data.v}` : []));
    expect(valuesOf(Object.values(found))).to.have.members(valuesOf(PROGRAMS[which]));
  }

  for (const how of ["kill", "failure"] as const) {
    for (const next of ["old", "new", "destroy"] as const) {
      const title = `by a ${how} at any write of a creation or an update ${next === "destroy" ? "is removed by destroy" : `becomes the ${next} program`}`;
      it(title, async () => {
        for (const isUpdate of [false, true]) {
          await atEveryWrite(how, async ({ addon, namespace, up, cut }) => {
            if (isUpdate) await up({ objs: PROGRAMS.old });
            const before = await contentsOf(namespace);
            await cut(() => up({ objs: isUpdate ? PROGRAMS.new : PROGRAMS.old }));
            if (next === "destroy") return;
            await up({ objs: PROGRAMS[next] });
            await expectProgram(namespace, next);
            if (isUpdate) expect((await contentsOf(namespace)).data.metadata.uid).to.equal(before.data.metadata.uid);
            expect(await up({ objs: PROGRAMS[next] })).to.equal("same");
            expect(addon.addon.outs.__unfinished).to.equal(undefined);
          });
        }
      });
    }

    it(`by a ${how} at any write of its deletion is made again by up`, () =>
      atEveryWrite(how, async ({ addon, namespace, up, cut }) => {
        await up({ objs: PROGRAMS.old });
        await cut(() => addon.destroy());
        await up({ objs: PROGRAMS.old });
        await expectProgram(namespace, "old");
      }));
  }

  it("by a kill at any write keeps the password that its chart has generated", () =>
    atEveryWrite("kill", async ({ namespace, up, cut }) => {
      const passwordNow = async () => (await contentsOf(namespace))["db-login"]?.data.password;
      const args = { chart: "sample", name: "db" };
      await cut(() => up(args));
      const first = await passwordNow();
      await up(args);
      expect(await passwordNow()).to.be.a("string");
      expect(await passwordNow()).to.equal(first ?? (await passwordNow()));
    }));

  it("by a kill of the Pulumi CLI is removed by destroy, adopted with its password, and taken back to the old program", async () => {
    const [proxy, namespace] = [await apiProxy(server), await newNamespace()];
    const stack = await Stack.create("killed");
    stack.env.PATH += delimiter + env.PATH;
    const program = (colour: string) => {
      const args = { kubeconfig: proxy.kubeconfig, chart: join(folder, "sample"), namespace, values: { colour } };
      stack.program(`new Addon("db", ${JSON.stringify(args)});`);
    };
    async function killedUp() {
      const { child, finished } = stack.start("up", "--yes", "--skip-preview");
      // The answer never comes, so the provider stays where it is until it misses the CLI.
      proxy.set({ at: /secrets\/db-login/, afterwards: () => new Promise(() => child.kill("SIGKILL")) });
      await finished;
      expect(proxy.state.hasStruck).to.equal(true);
      await stack.pulumi("cancel", "--yes");
    }
    const login = async () => (await contentsOf(namespace))["db-login"].data;
    try {
      program("red");
      await killedUp();
      await stack.destroy();
      expect(await contentsOf(namespace)).to.deep.equal({});

      await killedUp();
      const first = await login();
      await stack.up();
      expect(await login()).to.deep.equal(first);

      program("blue");
      await killedUp();
      expect(atob((await login()).url)).to.include("blue");
      program("red");
      await stack.up();
      expect(await login()).to.deep.equal(first);
    } finally {
      proxy.close();
      stack.remove();
    }
  });
});
