// Properties of the parsers, over values as people type them.
import { expect } from "chai";
import fc from "fast-check";
import { loadAll } from "js-yaml";
import { addonSchema } from "../../../provider/engine/addons/spec.js";
import { InputError } from "../../../provider/engine/base/errors.js";
import { componentsOf } from "../../../provider/engine/node/kubeadm/components.js";
import { initConfiguration } from "../../../provider/engine/node/kubeadm/configuration.js";
import { clusterSchema } from "../../../provider/engine/spec/cluster.js";
import { clusterNodeSchema } from "../../../provider/engine/spec/node.js";
import { propertiesOf } from "../../../provider/engine/spec/properties.js";
import { readKeyPair } from "../../../provider/engine/spec/user-files.js";
import { parse } from "../../../provider/engine/spec/validate.js";
import { newAuthority } from "../../support/certificates.js";
import { sampleIdentity } from "../../support/identity.js";

const check = (property, numRuns = 200) => fc.assert(property, { seed: 20_261_226, numRuns });
const read = (args: object) => parse(clusterSchema, args);
const nodeWith = (settings: object) => read({ nodeDefaults: settings }).nodeDefaults;
const at = (path, value) => path.reduceRight((inner, key) => ({ [key]: inner }), value);
const padded = (texts) => fc.tuple(texts, fc.constantFrom("", " "), fc.constantFrom("", " ", "\n", "\r\n"));

const FRAGMENTS = [
  ...`"'\\\n\r\t #:-{}[],&*!|>%@\`é😀\u2028\u0085`,
  "$(id)",
  "$HOME",
  "yes",
  "null",
  "0644",
  "1e3",
  "a",
];
const hostile = fc.array(fc.constantFrom(...FRAGMENTS), { minLength: 1, maxLength: 6 }).map((all) => all.join(""));

describe("any value, in any argument", () => {
  const KEYS =
    "name host port key value effect patch target kind path http version endpoints ssh proxy __proto__ constructor";
  const values = fc.anything({
    maxDepth: 3,
    maxKeys: 3,
    key: fc.oneof(fc.constantFrom(...KEYS.split(" ")), hostile),
    values: [
      hostile,
      fc.constantFrom("", "1", "true", "a:b", "10.0.0.0/8", "http://a", -1, 0, 1.5, 1e21, true, false, null),
    ],
  });

  for (const [resource, schema] of Object.entries({ clusterSchema, clusterNodeSchema, addonSchema })) {
    it(`of ${resource} is read, or refused by the argument's name in our own words`, () => {
      for (const { path } of propertiesOf(schema)) {
        const property = fc.property(values, (value) => {
          try {
            parse(schema, at(path, value));
          } catch (error) {
            if (!(error instanceof InputError)) throw error;
            for (const problem of error.problems) {
              expect(problem).to.match(new RegExp(`^${path[0]}\\b`));
              expect(problem).not.to.match(/: (Invalid (input|string|option|key)|Too (big|small))|\[object Object\]/);
            }
          }
        });
        check(property, 300);
      }
    });
  }
});

describe("other spellings of a value", () => {
  it("give a number or a flag as text, in every argument that takes one", () => {
    let tried = 0;
    for (const schema of [clusterSchema, clusterNodeSchema, addonSchema]) {
      for (const { name, schema: own } of propertiesOf(schema)) {
        for (const value of [true, false, 2, 6443].filter((each) => own.safeParse(each).success)) {
          for (const text of [`${value}`, ` ${value}\n`])
            expect(own.safeParse(text).data, `${name}: ${JSON.stringify(text)}`).to.deep.equal(own.parse(value));
          tried++;
        }
      }
    }
    expect(tried).to.be.above(40);
  });

  it("give the same size", () => {
    const spellings = (count) => [
      `${count}Gi`,
      `${count}g`,
      `${count} GB`,
      `${count}GiB`,
      `${count * 1024}Mi`,
      count * 2 ** 30,
    ];
    const sizes = fc.integer({ min: 1, max: 512 }).map((quarters) => quarters / 4);
    const cases = sizes.chain((count) => fc.tuple(fc.constant(count), padded(fc.constantFrom(...spellings(count)))));
    check(
      fc.property(
        cases,
        ([count, [text, before, after]]) => nodeWith({ memory: before + text + after }).memory === count * 2 ** 30,
      ),
    );
  });

  it("give the same number of CPUs", () =>
    check(
      fc.property(fc.integer({ min: 100, max: 64_000 }), (milli) =>
        [`${milli}m`, milli / 1000, ` ${milli / 1000}\n`].every((cpus) => nodeWith({ cpus }).cpus === milli / 1000),
      ),
    ));

  it("give the same version", () =>
    check(
      fc.property(
        fc.integer({ min: 29, max: 37 }),
        fc.nat(20),
        padded(fc.constantFrom("", "v", "V")),
        (minor, patch, [v, before, after]) =>
          [`1.${minor}`, `1.${minor}.${patch}`].every(
            (clean) => read({ kubernetesVersion: before + v + clean + after }).kubernetesVersion === clean,
          ),
      ),
    ));

  it("give the same port", () => {
    const number = fc.integer({ min: 1, max: 65_535 });
    const address = fc.constantFrom(["127.0.0.1", ""], ["0.0.0.0", "0.0.0.0:"], ["::1", "[::1]:"]);
    const protocol = fc.constantFrom(["tcp", ""], ["tcp", "/TCP"], ["udp", "/udp"]);
    const property = fc.property(
      address,
      number,
      number,
      protocol,
      ([listenAddress, first], hostPort, port, [name, last]) => {
        const clean = { listenAddress, hostPort, port, protocol: name };
        const others = [
          ` ${first}${hostPort}:${port}${last}\n`,
          { ...clean, port: `${port}`, protocol: name.toUpperCase() },
        ];
        expect(read({ ports: others }).ports).to.deep.equal([clean]);
      },
    );
    check(property);
  });

  it("give the same key and certificate", async () => {
    const pair = await (await newAuthority()).issue("CN=sample");
    const damages = [
      (pem) => pem.replaceAll("\n", "\r\n"),
      (pem) => pem.trimEnd(),
      (pem) => `\uFEFF${pem}`,
      (pem) => pem.replace(/^/gm, "    "),
      (pem) => pem.replaceAll("\n", "\\n"),
      (pem) => pem.replaceAll("\n", " "),
    ];
    const clean = readKeyPair(pair, "pair", ".");
    const property = fc.property(fc.shuffledSubarray(damages), (chosen) => {
      const [cert, key] = [pair.cert, pair.key].map((pem) => chosen.reduce((text, damage) => damage(text), pem));
      expect(readKeyPair({ cert, key }, "pair", ".")).to.deep.equal(clean);
    });
    check(property);
  });
});

describe("text with quotes, line breaks or $(…)", () => {
  it("is in kubeadm's configuration as it was given, or is refused", () => {
    const node = { name: "a", role: "control-plane", addresses: ["10.213.0.10"], taints: [] };
    const cluster = { identity: sampleIdentity(), timeoutSeconds: 60 };
    const property = fc.property(hostile, (text) => {
      const patch = { kind: "ClusterConfiguration", apiServer: { extraEnvs: [{ name: "A", value: text }] } };
      const isLine = !/[\n\r]/.test(text.trim());
      const extraArgs = { scheduler: { vmodule: text } };
      if (!isLine) expect(() => read({ extraArgs })).to.throw("extraArgs.scheduler.vmodule: must be one line");
      const components = componentsOf(read({ kubeadmConfigPatches: [patch], ...(isLine && { extraArgs }) }), ".");
      const [, { apiServer, scheduler }] = loadAll(
        initConfiguration(cluster, node, { ...components, version: "1.34.3" }),
      );
      expect(apiServer.extraEnvs).to.deep.equal(patch.apiServer.extraEnvs);
      if (isLine) expect(scheduler.extraArgs).to.deep.include({ name: "vmodule", value: text.trim() });
    });
    check(property);
  });
});
