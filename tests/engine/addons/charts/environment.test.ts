import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "chai";
import { withProxyVariables } from "../../../../provider/engine/addons/charts/helm.js";
import { rendered } from "../../../support/addons.js";
import { quietOperation } from "../../../support/operation.js";
import { needProgram } from "../../../support/programs.js";
import { companyNetwork, PASSWORD, SITE } from "../../../support/proxy-network.js";

describe("helm on a company's network", () => {
  it("is given no proxy of the environment's when the setting is false", () => {
    const env = { https_proxy: "corp", HTTP_PROXY: "corp", HOME: "home" };
    expect(withProxyVariables(quietOperation({ env, outbound: { proxy: false } }))).to.deep.equal({ HOME: "home" });
  });

  it("fails with the name of the setting to correct, and without the password", async function () {
    const helm = needProgram(this, "helm");
    const network = await companyNetwork(this, {});
    const directory = mkdtempSync(join(tmpdir(), "localcluster-helm-"));
    const env = { PATH: dirname(helm), HOME: directory, LOCALCLUSTER_CACHE: directory };
    const errorFor = (chart: string, https: string) =>
      rendered(
        { chart, version: "1.0.0" },
        {},
        quietOperation({ env, outbound: { proxy: { https, noProxy: [] } } }),
      ).catch(String);
    try {
      for (const chart of [`https://${SITE}/sample.tgz`, `oci://${SITE}/sample`]) {
        expect(await errorFor(chart, network.proxy)).to.include("add that to trustedCaCertificates");
        expect(await errorFor(chart, network.proxy.replace("me:", "you:")))
          .to.include("Correct proxy")
          .and.not.include(PASSWORD);
      }
    } finally {
      await network.close();
      rmSync(directory, { recursive: true });
    }
  });
});
