import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "chai";
import { toYaml } from "../../../../provider/engine/base/yaml.js";
import { AddonResource } from "../../../support/addon-resource.js";
import { definition, rendered } from "../../../support/addons.js";
import { apiProxy } from "../../../support/api-proxy.js";
import { sharedApiServer } from "../../../support/api-server.js";
import { quietOperation } from "../../../support/operation.js";
import { needProgram } from "../../../support/programs.js";
import { sha256Of } from "../../../support/upstream.js";
import { chartFile, deployment, Releases, template } from "./releases.js";

describe("a chart's second run", () => {
  let app: Releases;
  beforeEach(async function () {
    app = new Releases(await sharedApiServer(this), needProgram(this, "helm"));
  });
  afterEach(() => app?.remove());

  const settings = template("ConfigMap", "settings", { colour: ".Values.colour" });
  const render = (values = {}, setting = {}) =>
    rendered({ chart: "chart", values }, setting, quietOperation({ env: app.env, projectDirectory: app.folder }));
  const dataOf = ({ objects }, name: string) =>
    Object.fromEntries(Object.entries(objects[`Secret default/${name}`].data).map(([key, text]) => [key, atob(text)]));

  it("hashes a new password, and no other edit changes the hash", async () => {
    app.write({ "templates/a.yaml": template("Secret", "a", { users: 'htpasswd "ann" .Values.password' }) });
    const hashAfter = (values) => app.up(values).then(async () => (await app.contents()).a.users);
    const first = await hashAfter({ password: "one" });
    expect(await hashAfter({ password: "one", other: 1 })).to.equal(first);
    expect(await hashAfter({ password: "two" }))
      .to.match(/^ann:\$2/)
      .and.not.equal(first);
  });

  it("finds with lookup the password that outlived a destroy, and hides what it makes of it", async () => {
    const password = 'dig "data" "password" (randAlphaNum 16 | b64enc) $old | b64dec';
    const secret = template("Secret", "db", { password: "$p" }, { "helm.sh/resource-policy": '"keep"' });
    const derived = template("ConfigMap", "derived", { loud: "upper $p | trunc 12", open: '"visible"' });
    app.write({
      "templates/a.yaml": `{{ $old := lookup "v1" "Secret" .Release.Namespace "db" }}{{ $p := ${password} }}\n${secret}---\n${derived}`,
    });
    await app.up();
    const before = await app.contents();
    await app.addon.destroy();
    await app.up();
    expect(await app.contents()).to.deep.equal(before);
    const hidden = app.addon.addon.inputs.__secretPaths.filter(([, key]) => key.startsWith("ConfigMap"));
    expect(hidden.map((path) => path.at(-1))).to.deep.equal(["loud"]);
  });

  it("sees a CRD that has been installed since, and does without its cluster when nothing is edited", async () => {
    const [group, proxy] = ["seen.example.com", await apiProxy(app.server)];
    const found = template("ConfigMap", "found", { home: '(lookup "v1" "Namespace" "" "default").metadata.uid' });
    app.write({ "templates/a.yaml": `{{ if .Capabilities.APIVersions.Has "${group}/v1" }}\n${found}{{ end }}` });
    const up = () => app.up({}, { kubeconfig: proxy.kubeconfig });
    await up();
    expect(await app.contents()).to.deep.equal({});
    await app.server.kubectl(["create", "-f", "-"], JSON.stringify(definition(group)));
    await app.server.kubectl(["wait", "--for=condition=Established", `crd/things.${group}`]);
    expect(await up()).to.equal("update");
    expect((await app.contents()).found.home).to.have.length(36);
    proxy.close();
    expect(await up()).to.equal("same");
  });

  it("has no change for the time, and an edit restarts pods for a nonce but not for a checksum", async () => {
    const checksum = 'include (print $.Template.BasePath "/secret.yaml") . | sha256sum';
    app.write({
      "templates/secret.yaml": template("Secret", "login", { password: "randAlphaNum 16", hash: 'bcrypt "a"' }),
      "templates/settings.yaml": settings,
      "templates/time.yaml": template("ConfigMap", "time", { at: 'now | date "20060102-150405.000000"' }),
      "templates/web.yaml": deployment({ "checksum/secret": checksum, rollme: "randAlphaNum 8" }),
    });
    await app.up({ colour: "red" });
    const before = await app.contents();
    expect(await app.up({ colour: "red" })).to.equal("same");
    await app.up({ colour: "blue" });
    const { login, web, time } = await app.contents();
    expect([login, web["checksum/secret"]]).to.deep.equal([before.login, before.web["checksum/secret"]]);
    expect(web.rollme).not.to.equal(before.web.rollme);
    expect(time.at).not.to.equal(before.time.at);
  });

  it("installs a packed subchart under two aliases, whose templates see the CRDs that it brings", async () => {
    const group = "aliased.example.com";
    const dependency = (alias: string) => ({ name: "sub", version: "1.0.0", alias });
    app.write({
      "Chart.yaml": chartFile("app", toYaml({ dependencies: [dependency("one"), dependency("two")] })),
      "charts/sub/Chart.yaml": chartFile("sub"),
      "charts/sub/crds/thing.yaml": toYaml(definition(group)),
      "charts/sub/templates/a.yaml": template("Secret", "{{ .Chart.Name }}", {
        key: "randAlphaNum 12",
        sees: `required "no CRD" (ternary "yes" "" (.Capabilities.APIVersions.Has "${group}/v1/Thing"))`,
      }),
    });
    execFileSync(app.helm, ["package", "sub"], { cwd: join(app.folder, "chart/charts"), env: app.env });
    rmSync(join(app.folder, "chart/charts/sub"), { recursive: true });
    await app.up();
    const { one, two } = await app.contents();
    expect([one.sees, two.sees, one.key === two.key]).to.deep.equal(["yes", "yes", false]);
    await app.up({ edited: true });
    expect(await app.contents()).to.deep.equal({ one, two });

    await app.addon.destroy();
    expect(
      JSON.parse(await app.server.kubectl(["get", `crd/things.${group}`, "-o=json"])).metadata,
    ).not.to.have.property("deletionTimestamp");
  });

  it("gives a password back to a Secret that has been away", async () => {
    app.write({
      "templates/a.yaml": `{{ if .Values.on }}\n${template("Secret", "a", { key: "randAlphaNum 12" })}{{ end }}`,
    });
    await app.up({ on: true });
    const before = await app.contents();
    await app.up({ on: false });
    await app.up({ on: true });
    expect(await app.contents()).to.deep.equal(before);
  });

  it("keeps each password in its field when calls move, but not against a new length in the values", async () => {
    app.write({
      "templates/a.yaml": template("Secret", "a", {
        x: "randAlphaNum 10",
        y: "randAlphaNum 10 | sha256sum",
        z: "randAlpha (int .Values.n)",
      }),
    });
    const first = await render({ n: 9 });
    const fields = {
      w: "randAlphaNum 10",
      y: "(randAlphaNum 10) | sha256sum",
      x: "randAscii 30",
      z: "randAlpha (int .Values.n)",
    };
    app.write({ "templates/b.yaml": template("Secret", "a", fields) });
    const [before, after] = [dataOf(first, "a"), dataOf(await render({ n: 11 }, { kept: first.kept }), "a")];
    expect([after.x, after.y, after.z.length, after.w === before.x]).to.deep.equal([before.x, before.y, 11, false]);
  });

  it("follows a password through any function, in a loop that grows, and knows a nonce that is hashed", async () => {
    const forms = { a: "sha1sum", b: "shuffle", c: "b32enc | trunc 9" };
    const lines = Object.entries(forms).map(
      ([key, form]) => `  {{ . }}-${key}: {{ randAlphaNum 12 | ${form} | quote }}\n`,
    );
    app.write({
      "templates/a.yaml": `${template("Secret", "a", {})}{{ range .Values.users }}\n${lines.join("")}{{ end }}`,
      "templates/web.yaml": deployment({ rollme: "randAlphaNum 16 | sha1sum" }),
    });
    const first = await render({ users: ["bob"] });
    const second = await render({ users: ["ann", "bob"] }, { kept: first.kept });
    expect(dataOf(second, "a")).to.include(dataOf(first, "a"));
    expect(new Set(Object.values(dataOf(second, "a"))).size).to.equal(6);
    expect(second.objects["Deployment.apps default/web"]).not.to.deep.equal(
      first.objects["Deployment.apps default/web"],
    );
  });

  it("restarts no pod for the checksum of a Secret that lookup finds only from then on", async () => {
    const old = 'lookup "v1" "Secret" .Release.Namespace "login"';
    app.write({
      "templates/secret.yaml": template("Secret", "login", {
        a: `dig "data" "a" (randAlpha 9 | b64enc) (${old}) | b64dec`,
      }),
      "templates/settings.yaml": settings,
      "templates/web.yaml": deployment({ sum: 'include (print $.Template.BasePath "/secret.yaml") . | sha256sum' }),
    });
    await app.up({ colour: "red" });
    const before = await app.contents();
    await app.up({ colour: "blue" });
    expect(await app.contents()).to.deep.equal({ ...before, settings: { colour: "blue" } });
  });

  it("takes the coming and going of its own objects and kinds for no change, and an unknown kind for absent", async () => {
    const group = "own.example.com";
    const fields = {
      listed: 'len (lookup "v1" "ConfigMap" .Release.Namespace "").items',
      unknown: 'empty (lookup "absent.example.com/v1" "Thing" "" "a")',
    };
    app.write({
      "templates/crd.yaml": `{{ if not (.Capabilities.APIVersions.Has "${group}/v1") }}${JSON.stringify(definition(group))}{{ end }}`,
      "templates/once.yaml": `{{ if not (lookup "v1" "Secret" .Release.Namespace "once") }}\n${template("Secret", "once", {})}{{ end }}`,
      "templates/a.yaml": template("ConfigMap", "a", fields),
    });
    const done = [await app.up(), await app.up(), await app.up({ edit: 1 }), await app.up({ edit: 1 })];
    expect(done).to.deep.equal(["create", "same", "update", "same"]);
    expect((await app.contents()).a.unknown).to.equal("true");
  });

  it("is an installation in another namespace, and leaves nothing in the first", async () => {
    const hook = template("ConfigMap", "hook", { isNew: ".Release.IsInstall" }, { "helm.sh/hook": '"pre-install"' });
    app.write({ "templates/hook.yaml": hook, "templates/settings.yaml": settings });
    await app.up({ colour: "red" });
    const [first, before] = [app.namespaces.ours, await app.contents()];
    app.namespaces.ours += "-moved";
    await app.up({ colour: "red" });
    expect(await app.contents()).to.deep.equal(before);
    expect(await app.server.kubectl(["get", "ns", first, "--ignore-not-found"])).not.to.include("Active");
  });

  it("keeps its password, and its namespace for destroy, when another addon of the stack takes over the release", async () => {
    app.write({ "templates/a.yaml": template("Secret", "a", { key: "randAlphaNum 12" }) });
    await app.up();
    const [before, former] = [await app.contents(), app.addon];
    app.addon = new AddonResource(`${former.name}-renamed`, former.fields);
    await app.up();
    await former.destroy();
    expect(await app.contents()).to.deep.equal(before);
    await app.addon.destroy();
    expect(await app.server.kubectl(["get", "ns", app.namespaces.ours, "--ignore-not-found"])).not.to.include("Active");
  });

  it("renews a certificate that is near its end", async () => {
    const certificate = (days: number) => `(genSelfSignedCert "a" nil nil ${days}).Cert`;
    app.write({ "templates/a.yaml": template("Secret", "a", { short: certificate(0), long: certificate(9) }) });
    const first = await render();
    const [before, after] = [dataOf(first, "a"), dataOf(await render({}, { kept: first.kept }), "a")];
    expect([after.short === before.short, after.long === before.long]).to.deep.equal([false, true]);
  });

  it("takes over the passwords of release 0.1, whatever the chart has done to them", async () => {
    const fields = {
      plain: "$p",
      url: 'printf "x%s@%s" $p .Values.colour',
      sum: "sha256sum $p",
      small: "randAlpha 9 | lower",
      hashed: "$h",
      beside: 'print "a=" $h',
    };
    app.write({
      "templates/a.yaml": `{{ $p := randAlphaNum 10 }}{{ $h := randAlphaNum 10 | sha256sum | trunc 20 }}\n${template("Secret", "a", fields)}`,
    });
    const [p, h] = ["oldPassw0r", "0123456789abcdef0123"];
    const words = { plain: [p], url: [`x${p}`], sum: [sha256Of(p)], small: ["abcdefghi"], hashed: [h], beside: [h] };
    let kept = Object.fromEntries(Object.entries(words).map(([key, parts]) => [`Secret /a data.${key}`, parts]));
    for (const colour of ["red", "red", "blue"]) {
      const result = await render({ colour }, { kept });
      expect(dataOf(result, "a")).to.deep.equal({
        plain: p,
        url: `x${p}@${colour}`,
        sum: sha256Of(p),
        small: "abcdefghi",
        hashed: h,
        beside: `a=${h}`,
      });
      kept = result.kept;
    }
  });

  it("takes over the passwords of release 0.1 that were several words, or are part of a longer text", async () => {
    const uuid = "9c5e23d8-55ff-4a1b-8c2d-0123456789ab";
    const cases = {
      uuid: ["uuidv4", uuid, uuid.split("-")],
      encoded: ['print "base64:" (randAlpha 6 | b64enc)', "base64:YWJjZGVm", ["YWJjZGVm"]],
      cut: ['printf "redis://:%s@host" (randAlphaNum 32 | trunc 12)', "redis://:abcdef123456@host", ["abcdef123456"]],
      short: ["randAlphaNum 16 | trunc 6", "abc123", ["abc123"]],
      mixed: ["print (randAlpha 8) (randNumeric 4) | shuffle", "a1b2c3d4efgh", ["a1b2c3d4efgh"]],
    };
    const column = (at: number, key = (name: string) => name) =>
      Object.fromEntries(Object.entries(cases).map(([name, row]) => [key(name), row[at]]));
    app.write({ "templates/a.yaml": template("Secret", "a", column(0)) });
    const upgraded = await render({}, { kept: column(2, (name) => `Secret /a data.${name}`) });
    expect(dataOf(upgraded, "a")).to.deep.equal(column(1));
    expect(dataOf(await render({ other: 1 }, { kept: upgraded.kept }), "a")).to.deep.equal(column(1));
  });

  it("takes over the certificates of release 0.1 together, until one of them has to change", async () => {
    const fields = { bundle: "b64enc $ca.Cert", cert: "$tls.Cert", key: "$tls.Key" };
    const calls = '{{ $ca := genCA "ca" 9 }}{{ $tls := genSignedCert .Values.host nil nil 9 $ca }}';
    app.write({ "templates/a.yaml": `${calls}\n${template("Secret", "a", fields)}` });
    const old = dataOf(await render({ host: "a" }), "a");
    const words = Object.entries(old).map(([key, text]) => [`Secret /a data.${key}`, [text.trim()]]);
    const upgraded = await render({ host: "a" }, { kept: Object.fromEntries(words) });
    expect(dataOf(upgraded, "a")).to.deep.equal(old);
    expect(dataOf(await render({ host: "a", other: 1 }, { kept: upgraded.kept }), "a")).to.deep.equal(old);

    for (const kept of [upgraded.kept, Object.fromEntries(words)]) {
      const { bundle, cert } = dataOf(await render({ host: "b" }, { kept }), "a");
      const leaf = new X509Certificate(cert);
      expect([leaf.subject, leaf.verify(new X509Certificate(atob(bundle)).publicKey)]).to.deep.equal(["CN=b", true]);
    }
  });

  it("reads the chart's other folders through Helm, which heeds .helmignore", async () => {
    const listing = '(.Files.Glob "*/*").AsConfig';
    const files = { ".helmignore": "large/\n*.tpl", "large/b": "b", "conf/a": "{{ randAlpha 9 }}" };
    app.write({ ...files, "templates/a.yaml": template("Secret", "a", { listing, a: 'tpl (.Files.Get "conf/a") .' }) });
    const first = await render();
    expect(dataOf(first, "a").listing).to.equal("a: '{{ randAlpha 9 }}'");
    expect(dataOf(await render({ other: 1 }, { kept: first.kept }), "a")).to.deep.equal(dataOf(first, "a"));
  });

  it("leaves text, comments and names alone that only look like calls", async () => {
    const fields = {
      a: '"now }} randAlpha 3"',
      b: "`uuidv4 | (`",
      c: ".Values.now",
      d: "randInt 4 5 | add 1",
      e: "$now",
    };
    app.write({
      "templates/a.yaml": `{{/* now's }} tpl */}}{{- $now := "mine" -}}\n# now\n${template("Secret", "a", fields)}`,
    });
    expect(dataOf(await render({ now: "given" }), "a")).to.deep.equal({
      a: "now }} randAlpha 3",
      b: "uuidv4 | (",
      c: "given",
      d: "5",
      e: "mine",
    });
  });

  it("hides the templates of a chart that takes no other password, also those in templates/crds", async () => {
    app.write({
      "crds/a.yaml": toYaml(definition("open.test")),
      "templates/crds/a.yaml": `{{ $old := lookup "v1" "Secret" .Release.Namespace "db" }}
{{ $p := dig "data" "password" "" $old | b64dec }}{{ if not (has $p (list "" "hunter22")) }}{{ fail "wrong" }}{{ end }}
${template("ConfigMap", "derived", { loud: "upper $p" })}`,
    });
    await app.up();
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, stringData: { password: "hunter22" } };
    const path = `/api/v1/namespaces/${app.namespaces.ours}/secrets/db`;
    await app.server.client.apply(path, secret, quietOperation().signal);
    await app.up();
    expect((await app.contents()).derived).to.deep.equal({ loud: "HUNTER22" });
    const hidden = app.addon.addon.inputs.__secretPaths.filter(([group]) => group === "objects");
    const key = `ConfigMap ${app.namespaces.ours}/derived`;
    expect(hidden).to.have.deep.members([
      ["objects", key, "metadata", "annotations"],
      ["objects", key, "data"],
    ]);
  });

  it("leaves a generated value out of the chart's error", async () => {
    app.write({ "templates/a.yaml": '{{ fail (print "bad <" (randAlphaNum 12) ">") }}' });
    expect(await render().catch(String)).to.include("bad <[secret]>");
  });
});
