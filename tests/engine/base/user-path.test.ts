import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { accessOf, readContext } from "../../../provider/engine/kubernetes/kubeconfig.js";
import { configMap, rendered } from "../../support/addons.js";

describe("a path that a user gives", () => {
  const usual = { HOME: process.env.HOME, USERPROFILE: process.env.USERPROFILE };
  let home: string;
  before(() => {
    home = mkdtempSync(join(tmpdir(), "localcluster-home-"));
    Object.assign(process.env, { HOME: home, USERPROFILE: home });
  });
  after(() => {
    for (const [name, value] of Object.entries(usual)) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
    rmSync(home, { recursive: true });
  });

  it("may start with ~ in an addon's files", async () => {
    writeFileSync(join(home, "a.json"), JSON.stringify(configMap("a")));
    for (const pattern of ["~/a.json", "~", "~/*.json"])
      expect((await rendered({ files: [pattern] })).objects).to.have.keys("ConfigMap default/a");
  });

  it("may end in a line break, and lead to a kubeconfig with a proxy and a token's file", async () => {
    const config = {
      "current-context": "a",
      contexts: [{ name: "a", context: { cluster: "a", user: "a" } }],
      clusters: [{ name: "a", cluster: { server: "https://127.0.0.1:1", "proxy-url": "http://127.0.0.1:2" } }],
      users: [{ name: "a", user: { tokenFile: "token" } }],
    };
    writeFileSync(join(home, "config"), JSON.stringify(config));
    writeFileSync(join(home, "token"), "ticket\n");
    const { headers } = await accessOf(readContext("~/config\n", undefined, "."));
    expect(await headers()).to.deep.equal({ authorization: "Bearer ticket" });
  });
});
