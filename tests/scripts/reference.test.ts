import { readFileSync } from "node:fs";
import { expect } from "chai";
import { addonSchema } from "../../provider/engine/addons/spec.js";
import { clusterSchema } from "../../provider/engine/spec/cluster.js";
import { clusterNodeSchema } from "../../provider/engine/spec/node.js";
import { propertiesOf } from "../../provider/engine/spec/properties.js";
import { exportsOf, PUBLIC_TYPES } from "../../scripts/module-exports.js";
import { currentReference, REFERENCE } from "../../scripts/reference.js";

describe("the table of properties", () => {
  it("is what the reference shows (`npm run docs` writes it)", () => {
    const unpadded = (page: string) => page.replace(/([ -])\1+/g, "$1");
    expect(unpadded(readFileSync(REFERENCE, "utf8"))).to.equal(unpadded(currentReference()));
  });

  it("is what the argument types offer, each with a comment", () => {
    const { checker, exported } = exportsOf(PUBLIC_TYPES);
    const schemas = { LocalClusterArgs: clusterSchema, ClusterNodeArgs: clusterNodeSchema, AddonArgs: addonSchema };
    for (const [name, schema] of Object.entries(schemas)) {
      const type = checker.getDeclaredTypeOfSymbol(exported.find((each) => each.name === name));
      const documented = type.getProperties().filter((each) => each.getDocumentationComment(checker).length > 0);
      const accepted = new Set(propertiesOf(schema).map(({ path }) => path[0]));
      expect(documented.map((each) => each.name).filter((key) => key !== "cluster")).to.have.members([...accepted]);
    }
  });
});
