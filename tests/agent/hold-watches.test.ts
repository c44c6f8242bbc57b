import { spawn } from "node:child_process";
import { once } from "node:events";
import { get } from "node:https";
import { createServer } from "node:net";
import { expect } from "chai";
import { holdWatches } from "../../provider/agent/hold-watches.js";
import { newAuthority } from "../support/certificates.js";
import { freePorts } from "../support/ports.js";
import { skip } from "../support/programs.js";
import { eventually } from "../support/waiting.js";

describe("the clients of an API server that stops", () => {
  it("have only their watches held, until they are released, while the next server has the port", async function () {
    if (process.platform !== "linux") skip(this, "it needs /proc");
    const [[port], { ca, issue }] = await Promise.all([freePorts(1), newAuthority()]);
    const server = spawn("sleep", ["600"]);
    const release = holdWatches(port, server.pid, await issue("CN=kube-apiserver"));
    const next = createServer();
    const request = (path: string) => get({ host: "127.0.0.1", port, path, ca, agent: false });
    const failureOf = async (sent) => (await once(sent, "error"))[0].code;
    const pod = "/api/v1/namespaces/default/pods/watch";
    try {
      await eventually("ECONNRESET", () => failureOf(request(pod)));
      const held = ["/api/v1/pods?timeout=5m&watch=true", "/api/v1/pods?resourceVersion=7"].map(request);
      await Promise.all(held.map((sent) => once(sent, "finish")));
      // By then the earlier ones have been read too.
      expect(await failureOf(request(pod))).to.equal("ECONNRESET");

      server.kill();
      await eventually(true, () => once(next.listen(port), "listening").then(() => true));
      expect(held.map(({ socket }) => socket.readyState)).to.deep.equal(["open", "open"]);
      release();
      expect(await Promise.all(held.map(failureOf))).to.deep.equal(["ECONNRESET", "ECONNRESET"]);
    } finally {
      server.kill();
      release();
      next.close();
    }
  });
});
