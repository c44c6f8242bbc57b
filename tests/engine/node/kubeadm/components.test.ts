import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { UNKNOWN } from "../../../../provider/engine/base/unknown.js";
import { componentsOf, kubeletSettingsOf } from "../../../../provider/engine/node/kubeadm/components.js";
import { summaryOf } from "../../../../provider/engine/node/kubeadm/summary.js";
import { clusterSchema } from "../../../../provider/engine/spec/cluster.js";
import { clusterProblems } from "../../../../provider/engine/spec/cluster-problems.js";
import { identityChanges } from "../../../../provider/engine/spec/identity-changes.js";
import { readAuthority } from "../../../../provider/engine/spec/user-files.js";
import { parse, validate } from "../../../../provider/engine/spec/validate.js";
import { sampleIdentity } from "../../../support/identity.js";
import { companyAuthority } from "../../../support/openssl.js";

const read = (args: object) => parse(clusterSchema, args);
const components = (args: object) => componentsOf(read(args), ".", "key");

describe("the components' settings", () => {
  it("mean the same as a map, as kubeadm's list, as lines, and in a patch", () => {
    const [first, ...others] = [
      { extraArgs: { apiServer: { v: 2, profiling: true } } },
      { extraArgs: { apiServer: ["--profiling", "--v=2"] } },
      {
        kubeadmConfigPatches: [
          { kind: "ClusterConfiguration", apiServer: { extraArgs: { "--v": "2", profiling: "true" } } },
        ],
      },
      {
        kubeadmConfigPatches: [
          "---\r\nkind: ClusterConfiguration\r\napiServer:\r\n  extraArgs: [{name: v, value: 2}, {name: profiling, value: 'true'}]",
        ],
      },
    ].map((args) => components(args).flags);
    for (const other of others) expect(other).to.deep.equal(first);
  });

  it("add to lists of gates, plugins and labels", () => {
    const args = {
      featureGates: { A: "true" },
      extraArgs: {
        apiServer: { "feature-gates": "B=false", "enable-admission-plugins": "AlwaysPullImages" },
        kubelet: { "node-labels": "a=1" },
      },
      kubeadmConfigPatches: [
        { kind: "InitConfiguration", nodeRegistration: { kubeletExtraArgs: { "node-labels": "b=2" } } },
      ],
    };
    expect(components(args).flags.apiServer).to.deep.include({
      "feature-gates": ["A=true,B=false"],
      "enable-admission-plugins": ["NodeRestriction,AlwaysPullImages"],
    });
    expect(
      ["control-plane", "worker"].map((role) => kubeletSettingsOf(read(args), role).flags["node-labels"]),
    ).to.deep.equal([["a=1,b=2"], ["a=1"]]);
  });

  for (const [args, names] of [
    [{ extraArgs: { scheduler: { v: 2 } } }, "kube-scheduler"],
    [{ security: { encryptSecrets: true } }, "kube-apiserver"],
    [{ apiServer: { certSANs: ["a.test"] }, workers: 2 }, ""],
    [{ networking: { kubeProxyMode: "nftables" } }, "kube-proxy"],
    [{ etcd: { image: "etcd:3.6.5" } }, "etcd"],
    [{ controlPlanes: 3 }, "kube-controller-manager kube-scheduler"],
    [{ featureGates: { A: true } }, "kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubelet"],
  ] as const) {
    it(`preview ${JSON.stringify(args)} as restarting ${names || "nothing"}`, () => {
      const [before, after] = [{}, args].map((each) => summaryOf(read(each), "1.34.3", "1.34.3", "."));
      expect(
        Object.keys(after)
          .filter((name) => JSON.stringify(after[name]) !== JSON.stringify(before[name]))
          .join(" "),
      ).to.equal(names);
    });
  }

  it("are accepted while they are unknown", () => {
    const security = { oidc: { issuerUrl: UNKNOWN, clientId: "a" }, staticTokens: [UNKNOWN], auditLog: UNKNOWN };
    const args = {
      featureGates: { A: UNKNOWN },
      extraArgs: { etcd: UNKNOWN },
      kubeadmConfigPatches: [UNKNOWN],
      componentPatches: [{ target: "etcd", patch: UNKNOWN }],
      security,
    };
    expect(validate(clusterSchema, args)).to.equal(undefined);
  });

  const external = { endpoints: ["https://a:2379"], ca: "a", cert: "a", key: "a" };
  for (const [args, message] of [
    [{ extraArgs: { apiServer: { "secure-port": 1 } } }, /^extraArgs.apiServer\["secure-port"\]: is set for you/],
    [{ extraArgs: { kubelet: { v: "2\n--other" } } }, /^extraArgs.kubelet.v: must be one line/],
    [{ extraArgs: { kubeProxy: { "oom-score-adj": 1 } } }, /would ignore this flag/],
    [
      { extraArgs: { apiServer: { "audit-log-path": "-" } }, security: { auditLog: true } },
      /audit-log-path: the argument security or etcd sets this flag too/,
    ],
    [{ kubeadmConfigPatches: ["kind: [hunter"] }, /^kubeadmConfigPatches\[0\]: is not valid YAML, at line \d.$/],
    [{ kubeadmConfigPatches: ["kind: Pod"] }, /^kubeadmConfigPatches\[0\].kind: must be "ClusterConfiguration"/],
    [{ kubeadmConfigPatches: [{ kind: "ClusterConfiguration", networking: {} }] }, /networking is set for you/],
    [{ componentPatches: [{ target: "etcd", type: "json", patch: {} }] }, /a list of operations/],
    [
      { security: { staticTokens: [{ token: "hunter two", user: "a" }] } },
      /^security.staticTokens\[0\].token: must be printable ASCII with no spaces.$/,
    ],
    [
      { security: { oidc: { issuerUrl: "http://a", clientId: "a" } } },
      /^security.oidc.issuerUrl: must be an https URL/,
    ],
    [
      { security: { authorizationWebhook: { kubeconfig: "hunter" } } },
      /^(?!.*hunter)security.authorizationWebhook.kubeconfig: there is no such file/,
    ],
    [{ security: { auditLog: { policy: "kind: Pod\nrules: []" } } }, /must be YAML of the kind Policy/],
    [
      { etcd: { external: { ...external, endpoints: ["http://a:2379"] } } },
      /^etcd.external.endpoints\[0\]: must be like "https/,
    ],
    [{ etcd: { image: "etcd" } }, /^etcd.image: must have a tag/],
  ] as const) {
    it(`refuse ${JSON.stringify(args)}`, () => {
      expect(() => components(args)).to.throw(message);
    });
  }

  it("keep the text of a file that the API server can read, since other text would restart it", () => {
    const texts = (name: string) => {
      const kubeconfig = JSON.stringify({ clusters: [{ name, cluster: { server: "https://a" } }] });
      const auditLog = { policy: { rules: [{ level: "None", users: [name] }] } };
      const { files, flags } = components({ security: { auditLog, authorizationWebhook: { kubeconfig } } });
      return ["audit-policy-file", "authorization-webhook-config-file"].map((flag) => files[flags.apiServer[flag][0]]);
    };
    for (const text of texts("a\u2028b")) expect(text).to.include("a\u2028b");
    // It reads a policy as JSON, and a kubeconfig as YAML, which forbids this character.
    const [policy, kubeconfig] = texts("a\x7fb");
    expect(policy).to.include("a\x7fb");
    expect(kubeconfig).to.include("a\\u007fb");
  });

  it("refuse what an external etcd or several control planes rule out", () => {
    const problems = [
      { etcd: { external, quota: "1Gi" } },
      { etcd: { separateEvents: true }, controlPlanes: 3 },
    ].flatMap((args) => clusterProblems(read(args), "dev", "1.34.3"));
    expect(problems.map((problem) => problem.split(":")[0])).to.deep.equal(["etcd.quota", "etcd.separateEvents"]);
  });

  it("replace a cluster for another external etcd, and not for new credentials", () => {
    const identity = sampleIdentity({ externalEtcd: external.endpoints });
    const changes = [{ ...external, key: UNKNOWN }, { ...external, endpoints: ["https://b:2379"] }, undefined];
    expect(changes.map((each) => identityChanges(identity, { etcd: { external: each } }, ".").length)).to.deep.equal([
      0, 1, 1,
    ]);
  });
});

describe("a CA of the user's own", () => {
  const directory = mkdtempSync(join(tmpdir(), "localcluster-ca-"));
  let proxyAndCa;
  before(() => {
    proxyAndCa = companyAuthority();
  });
  after(() => rmSync(directory, { recursive: true }));

  it("is the same as text or as files, however they were saved", () => {
    const clean = readAuthority(proxyAndCa.chain, directory);
    writeFileSync(
      join(directory, "my ca.pem"),
      Buffer.from(`\uFEFF${proxyAndCa.chain.key}subject=x\n${proxyAndCa.chain.cert}`, "utf16le"),
    );
    const forms = [
      (pem) => pem.replaceAll("\n", "\r\n").trim(),
      (pem) => pem.replace(/^/gm, "  "),
      (pem) => pem.replaceAll("\n", "\\n"),
      () => "my ca.pem",
    ];
    for (const form of forms) {
      const certificateAuthority = { cert: form(proxyAndCa.chain.cert), key: form(proxyAndCa.chain.key) };
      expect(readAuthority(certificateAuthority, directory)).to.deep.equal(clean);
      expect(
        identityChanges(sampleIdentity({ ca: clean }), { security: { certificateAuthority } }, directory),
      ).to.deep.equal([]);
    }
    expect(
      identityChanges(
        sampleIdentity({ ca: clean }),
        { security: { certificateAuthority: proxyAndCa.root } },
        directory,
      ),
    ).to.have.length(1);
  });

  it("is refused without its root, with another key, or when it is no CA", () => {
    expect(() => readAuthority(proxyAndCa.own, directory)).to.throw("up to the root");
    expect(() => readAuthority({ ...proxyAndCa.chain, key: proxyAndCa.root.key }, directory)).to.throw(
      "not the key of the first certificate",
    );
    expect(() => readAuthority(proxyAndCa.stranger, directory)).to.throw("is not a CA's");
  });
});
