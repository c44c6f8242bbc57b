import { expect } from "chai";
import fc from "fast-check";
import semver from "semver";
import { upgradeControlPlane } from "../../../provider/engine/cluster/steps/upgrade.js";
import { clusterSchema } from "../../../provider/engine/spec/cluster.js";
import { clusterProblems } from "../../../provider/engine/spec/cluster-problems.js";
import { minorOf } from "../../../provider/engine/spec/supported-versions.js";
import { parse } from "../../../provider/engine/spec/validate.js";
import { minorsBetween, versionChangeProblem } from "../../../provider/engine/spec/version.js";
import { running, shape } from "./run.js";

/** What a cluster at `from` does with these arguments: its hops, or the refusal. */
function verdict(from: string, args: object) {
  try {
    const spec = parse(clusterSchema, args);
    const to = spec.kubernetesVersion;
    return (
      clusterProblems(spec, "dev", to)[0] ??
      versionChangeProblem(from, to) ??
      [...minorsBetween(from, to), to].join(" ")
    );
  } catch (error) {
    return error.message;
  }
}

describe("the version policy", () => {
  const force = { force: true };
  for (const [from, kubernetesVersion, upgrade, expected] of [
    ["1.34.1", " V1.34.3 ", {}, /^1.34.3$/],
    ["1.33.4", "1.34.0", {}, /^1.34.0$/],
    ["1.30.9", "v1.34.3", {}, /^1.31 1.32 1.33 1.34.3$/],
    ["1.34.3", "1.34.1", force, /cannot be downgraded/],
    ["1.34.3", "1.33.9", force, /cannot be downgraded/],
    ["1.36.5", "1.38.0", {}, /^1.37 1.38.0$/],
    ["1.34.3", "2.34.0", force, /not supported/],
    ["1.34.3", "1.35.0-rc.1", force, /set upgrade.allowPrerelease/],
    ["1.34.3", "1.35.0-rc.1", { allowPrerelease: true }, /^1.35.0-rc.1$/],
    ["1.35.0-rc.1", "1.35.0", {}, /^1.35.0$/],
    ["1.35.0", "1.35.0-rc.1", { allowPrerelease: true }, /cannot be downgraded/],
    ["1.29.4", 1.3, {}, /in quotes.*Write "1.30"/],
    ["1.29.4", "latest", {}, /is not a version/],
  ] as const) {
    it(`takes ${from} to ${JSON.stringify(kubernetesVersion)} with ${JSON.stringify(upgrade)} as ${expected}`, () => {
      expect(verdict(from, { kubernetesVersion, upgrade })).to.match(expected);
    });
  }

  const versions = fc.tuple(fc.integer({ min: 29, max: 37 }), fc.nat(3)).map(([minor, patch]) => `1.${minor}.${patch}`);

  it("refuses every downgrade, and skips no minor version of an upgrade", () => {
    const property = fc.property(versions, versions, fc.boolean(), (from, to, force) => {
      const result = verdict(from, { kubernetesVersion: to, upgrade: { force } });
      if (semver.lt(to, from)) return void expect(result).to.include("downgraded");
      const minors = [...new Set([from, ...result.split(" ")].map(minorOf))];
      expect(minors).to.deep.equal(minors.map((_, index) => minorOf(from) + index));
      expect(result.split(" ").at(-1)).to.equal(to);
    });
    fc.assert(property, { seed: 20_261_225, numRuns: 500 });
  });

  it("keeps Kubernetes' limits on skew, however an upgrade is cut, and whatever shape comes with it", async () => {
    const shapes = fc.tuple(fc.constantFrom("a", "ab", "abc", "cd"), fc.constantFrom("", "x", "xy", "z"));
    const cuts = fc.array(fc.nat(50), { maxLength: 5 });
    const property = fc.asyncProperty(
      versions,
      fc.nat(3),
      shapes,
      shapes,
      cuts,
      async (from, jump, before, after, budgets) => {
        const run = await running(shape(...before), from);
        const { model } = run;
        const first = model.hosts.get("k-x");
        if (first) first.owner = after[1].includes("x") ? first.owner : "a ClusterNode";
        model.version = `1.${minorOf(from) + jump}.9`;
        run.hops = [...minorsBetween(from, model.version).map((minor) => `${minor}.5`), model.version];
        const last = new Map();
        run.watch = () => {
          const joined = [...model.hosts.values()].filter(({ record }) => semver.valid(record.version));
          const servers = joined.flatMap(({ apiServer }) => apiServer ?? []);
          expect(Math.max(...servers.map(minorOf)) - Math.min(...servers.map(minorOf))).to.be.at.most(1);
          for (const host of joined) {
            for (const server of servers) expect(semver.lte(host.record.version, server)).to.equal(true);
            const minor = minorOf(host.record.version);
            expect(minor - (last.get(host) ?? minor)).to.be.within(0, 1);
            last.set(host, minor);
          }
        };
        for (const cutAfter of [...budgets, undefined]) await run.up(run.desired(shape(...after)), { cutAfter });
        for (const { record, apiServer = model.version } of model.hosts.values())
          expect([record.version, apiServer]).to.deep.equal([model.version, model.version]);
        expect(model.births).to.equal(1);
      },
    );
    await fc.assert(property, { seed: 20_261_225, numRuns: 150 });
  });

  it("holds etcd 3.5 up to Kubernetes 1.35, and refuses to begin an upgrade that would take it further", async () => {
    const manifest = "spec: { containers: [{ image: 'registry.k8s.io/etcd:3.5.21-0' }] }";
    async function aim(last: string) {
      const recorded = [];
      async function run([command, ...args]) {
        if (command !== "cat") recorded.push(...args);
        return { code: 0, stdout: args.at(-1).endsWith("etcd.yaml") ? manifest : "{}" };
      }
      const cluster = { version: last, driver: { host: () => ({ run }) } };
      const failure = await upgradeControlPlane({ cluster }, { host: "a", version: "1.34.3", holdsEtcd: true }).catch(
        String,
      );
      return `${failure ?? ""}${recorded.join(" ")}`;
    }
    expect(await aim("1.35.0")).to.equal("heldEtcd registry.k8s.io/etcd:3.5.21-0 plane 1.34.3");
    expect(await aim("1.36.0")).to.match(/upgrade\.etcd: Kubernetes 1.36.0 needs etcd 3.6.*Set it to true\.$/);
  });

  it("checks, downloads and takes a snapshot before it changes anything, and only `force` skips the checks", async () => {
    const kinds = async (upgrade: object) => {
      const run = await running(shape("a", "x"), "1.33.4");
      [run.model.version, run.hops] = ["1.34.3", ["1.34.3"]];
      const steps = await run.to(shape("a", "x", { upgrade }));
      return [...new Set(steps.map((name) => name.split(" ")[0]))].join(" ");
    };
    const rest =
      "back-up-etcd write-record upgrade-control-plane configure-control-plane upload-config upgrade-kubelet";
    expect([await kinds({}), await kinds(force)]).to.deep.equal([
      `check-health stage-release validate-feature-gates ${rest}`,
      `stage-release ${rest}`,
    ]);
  });
});
