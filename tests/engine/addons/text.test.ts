import { expect } from "chai";
import { configMap, TestAddon } from "../../support/addons.js";
import { sharedApiServer } from "../../support/api-server.js";

describe("an object's text", () => {
  it("reaches the server whole, which reads what is applied as YAML", async function () {
    const addon = new TestAddon(await sharedApiServer(this), "text");
    const data = { breaks: "a\x85b \u2028 c", controls: "\x7f\x9f" };
    await addon.up({ objs: [configMap("odd", data)] });
    expect((await addon.get("configmap/odd")).data).to.deep.equal(data);
  });
});
