import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { LIMITS } from "../../../provider/engine/addons/manifests/limits.js";
import { toYaml } from "../../../provider/engine/base/yaml.js";
import { configMap, rendered } from "../../support/addons.js";
import { serveRoutes } from "../../support/file-server.js";
import { scratchFolder } from "../../support/scratch.js";

const MIB = 1024 * 1024;
/** Whatever parses this fails with another error than a limit's. */
const BROKEN = "a: [\n---\n";
const sized = (name: string, mebibytes: number) =>
  configMap(
    name,
    Object.fromEntries(Array.from({ length: 1024 * mebibytes }, (_, at) => [`k${at}`, "x".repeat(1024)])),
  );
const refusalOf = (args: object) => rendered(args).then(() => "accepted", String);

describe("an addon's input", () => {
  const scratch = scratchFolder();
  function write(name: string, text: string, size = text.length) {
    const path = join(scratch.path, name);
    writeFileSync(path, text);
    truncateSync(path, size);
    return path;
  }
  const listOf = (items: object[]) => ({ apiVersion: "v1", kind: "List", items });
  const large = sized("large", 4);
  const many = Array.from({ length: LIMITS.objects + 1 }, (_, at) => configMap(`c${at}`));

  for (const [what, text, limit] of [
    ["a large object", () => toYaml(large), "over 3 MiB"],
    ["a large object in JSON", () => JSON.stringify(large), "over 3 MiB"],
    ["a large item of a List", () => toYaml(listOf([configMap("small"), large])), "over 3 MiB"],
    ["a large item of a List in JSON", () => JSON.stringify(listOf([large]), null, 2), "over 3 MiB"],
    ["too many objects", () => many.map((one) => JSON.stringify(one)).join("\n"), "more than 20000 objects"],
    ["too many items of a List", () => toYaml(listOf(many)), "more than 20000 objects"],
  ] as const) {
    it(`is refused before anything is parsed when it has ${what}`, async () => {
      const files = [write("a.yaml", BROKEN), write("b.yaml", text())];
      expect(await refusalOf({ files })).to.match(new RegExp(`b\\.yaml:\\d+: .*${limit}, which is the limit`));
    });
  }

  it("is refused before anything is parsed when `yaml` has a large object", async () => {
    expect(await refusalOf({ yaml: BROKEN + toYaml(large) })).to.include("yaml:3: an object is over 3 MiB");
  });

  it("is refused before anything is read when a folder is too large, or has too many files", async () => {
    write("a.yaml", "\xff", 1);
    for (const name of ["b.yaml", "c.yaml"]) write(name, BROKEN, 40 * MIB);
    expect(await refusalOf({ files: [scratch.path] })).to.include("files[0]: the objects are over 64 MiB in all");

    mkdirSync(join(scratch.path, "many"));
    for (let at = 0; at <= LIMITS.objects; at++) writeFileSync(join(scratch.path, `many/${at}.yaml`), at ? "" : BROKEN);
    expect(await refusalOf({ files: [join(scratch.path, "many")] })).to.include("files[0]: more than 20000 files");
  });

  it("is refused before it is downloaded when a URL announces too much", async () => {
    const site = await serveRoutes({
      "/endless.yaml": (_, response) => response.writeHead(200, { "content-length": 65 * MIB }).write(BROKEN),
    });
    const refusal = await refusalOf({ files: [`${site.url}/endless.yaml`] }).finally(site.close);
    expect(refusal).to.include("larger than 64 MiB");
  });

  it("is not refused for its indentation or comments, nor for the size of a whole List", async () => {
    const lines = `${" ".repeat(200)}# ${"comment ".repeat(25)}\n${" ".repeat(200)}text\n`.repeat(20_000);
    const roomy = `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: roomy}\ndata:\n${lines.replaceAll(/text$/gm, "k: v")}`;
    const items = (prefix: string) => [1, 2, 3, 4].map((at) => sized(prefix + at, 1));
    const files = [
      write("roomy.yaml", roomy),
      write("list.yaml", toYaml(listOf(items("y")))),
      write("list.json", JSON.stringify(listOf(items("j")))),
    ];
    expect(Object.keys((await rendered({ files })).objects)).to.have.lengthOf(9);
  });
});
