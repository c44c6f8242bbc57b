import { readFileSync } from "node:fs";
import { expect } from "chai";
import { CATALOG } from "../../../../provider/engine/addons/catalog/index.js";
import { InputError } from "../../../../provider/engine/base/errors.js";
import { propertiesOf } from "../../../../provider/engine/spec/properties.js";
import { OTHER_VALUES } from "./other-values.js";
import { containerOf, render } from "./rendered.js";

const manual = readFileSync(new URL("../../../../sdk-docs/catalog.md", import.meta.url), "utf8");

describe("the catalog's values", () => {
  for (const [name, entry] of Object.entries(CATALOG)) {
    describe(name, () => {
      const properties = propertiesOf(entry.values);

      it("needs none, and then runs a pinned image under its registry's name", () => {
        expect(render(name, undefined)).to.deep.equal(render(name, {}));
        expect(containerOf(render(name)).image).to.match(/^[a-z0-9.]+\.io\/\S+:v\d+\.\d+\.\d+$/);
      });

      it("renders plain JSON", () => {
        expect(JSON.parse(JSON.stringify(render(name)))).to.deep.equal(render(name));
      });

      it("ignores none", () => {
        expect(OTHER_VALUES[name]).to.have.all.keys(properties.map((property) => property.name));
        for (const [key, value] of Object.entries(OTHER_VALUES[name] ?? {})) {
          expect(render(name, { [key]: value }), key).not.to.deep.equal(render(name));
        }
      });

      it("refuses an unknown key, and suggests the nearest", () => {
        expect(() => render(name, { imag: "a" })).to.throw(InputError, 'imag: unknown property. Did you mean "image"?');
      });

      it("has each in the manual, with its default", () => {
        const chapter = manual.split(/^## /m).find((text) => text.startsWith(`\`${name}\``)) ?? "";
        for (const property of properties.filter((each) => each.name !== "extraArgs")) {
          const row = chapter.split("\n").find((line) => line.startsWith(`| \`${property.name}\` `));
          expect(row, property.name).to.include(property.default ?? `\`${property.schema.parse(undefined)}\``);
        }
      });
    });
  }

  const mistakes: [string, unknown, string][] = [
    ["ingress", "yes", "must be an object, with keys such as image"],
    ["ingress", { gatewayApi: true }, 'gatewayApi: must be "bundled" or "external" or "none".'],
    ["ingress", { hostPorts: 80 }, "hostPorts: must be true or false."],
    ["ingress", { statusAddress: "http://localhost" }, "statusAddress: must be a host name in lower case, an IP"],
    ["ingress", { extraArgs: "--api" }, "extraArgs: must be a list of flags"],
    ["ingress", { extraArgs: ["--log.level", "DEBUG"] }, "extraArgs[1]: must be a flag with its value"],
    ["metrics-server", { resolutionSeconds: 11 }, "resolutionSeconds: must be a whole number from 12 to 3600."],
    ["dashboard", { role: "root" }, 'role: must be "view" or "edit" or "cluster-admin".'],
    ["dashboard", { host: "dashboard.localhost:8080" }, 'host: must be a name in lower case, such as "dashboard.'],
    ["dashboard", { host: "127.0.0.1" }, "host: must be a name in lower case"],
    ["gpu", { image: "" }, "image: must name an image"],
    ["gpu", { image: "https://example.com/plugin" }, "image: must name an image"],
    ["gpu", { image: "example.com/Plugin:v1" }, "image: must name an image"],
  ];
  for (const [name, values, message] of mistakes) {
    it(`refuses ${JSON.stringify(values)} for ${name}`, () => {
      expect(() => render(name, values)).to.throw(InputError, message);
    });
  }

  it("takes an image in any form that a runtime does", () => {
    for (const image of ["traefik", "localhost:5001/a/b_c:1.0-rc.1", `[::1]:5001/a:v1@sha256:${"0".repeat(64)}`]) {
      expect(containerOf(render("ingress", { image })).image).to.equal(image);
    }
  });

  it("reads numbers and booleans that `pulumi config` gives as text", () => {
    expect(render("metrics-server", { resolutionSeconds: "30", verifyKubelets: "true" })).to.deep.equal(
      render("metrics-server", { resolutionSeconds: 30, verifyKubelets: true }),
    );
  });

  it("chooses the metrics-server that supports the cluster's version", () => {
    const versions = ["1.29.4", "1.30.14", "v1.31.0", "1.33.4+k3s1", "1.34.0-rc.1", "1.37.0"];
    const tags = versions.map((version) => containerOf(render("metrics-server", {}, version)).image.split(":")[1]);
    expect(tags).to.deep.equal(["v0.7.2", "v0.7.2", "v0.8.1", "v0.8.1", "v0.9.0", "v0.9.0"]);
  });
});
