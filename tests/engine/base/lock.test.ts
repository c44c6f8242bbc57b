import { mock } from "node:test";
import { expect } from "chai";
import { PermanentError } from "../../../provider/engine/base/errors.js";
import { withLock } from "../../../provider/engine/base/lock.js";
import { quietOperation } from "../../support/operation.js";
import { scratchFolder } from "../../support/scratch.js";

describe("a lock that other work holds", () => {
  let [env, letGo, holder, events] = [];

  /** Asks for the lock, and calls `onWaiting` once it has said that it waits. */
  const ask = (onWaiting, fields = {}) =>
    withLock("dev", quietOperation({ env, status: onWaiting, ...fields }), async () => events.push("second"));

  // Hooks run in this order, so the lock is let go before its folder is removed.
  afterEach(async () => {
    mock.restoreAll();
    letGo();
    await holder;
  });
  const scratch = scratchFolder();
  beforeEach(async () => {
    [env, events] = [{ LOCALCLUSTER_CACHE: scratch.path }, []];
    await new Promise<void>((held) => {
      holder = withLock("dev", quietOperation({ env }), async () => {
        await new Promise((resolve) => {
          letGo = resolve;
          held();
        });
        events.push("first");
      });
    });
  });

  it("is taken when that work has ended", async () => {
    await ask(letGo);
    expect(events).to.eql(["first", "second"]);
  });

  it("is no longer awaited after a cancellation", async () => {
    const cancel = new AbortController();
    const error = await ask(() => cancel.abort("cancelled"), { signal: cancel.signal }).catch((reason) => reason);
    expect([error, events]).to.eql(["cancelled", []]);
  });

  it("is awaited for two hours at most", async () => {
    const later = performance.now() + 2 * 3_600_000 + 60_000;
    const error = await ask(() => mock.method(performance, "now", () => later)).catch((reason) => reason);
    expect(error).to.be.instanceOf(PermanentError);
    expect(error.message).to.match(/^Waited 2 hours for the lock on dev\. .* stop it/);
    expect(events).to.eql([]);
  });
});
