// The real Helm is the oracle: the same charts and edits go through it and through an `Addon`.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { expect } from "chai";
import fc from "fast-check";
import { sharedApiServer } from "../../../support/api-server.js";
import { needProgram } from "../../../support/programs.js";
import { sha256Of } from "../../../support/upstream.js";
import { chartFile, Releases, template } from "./releases.js";

const shapeOf = (text: string) => text.replace(/[A-Za-z0-9]/g, "x");

/**
 * Each makes objects whose names start with its own. `meaning` gives what two installations must agree on, by default
 * everything. `passwords` are what an edit must leave as they are.
 */
const IDIOMS = {
  plain: {
    text: template("ConfigMap", "plain", { colour: ".Values.colour", keys: "keys .Values | sortAlpha | toJson" }),
  },
  release: {
    text: template("ConfigMap", "release", {
      up: ".Release.IsUpgrade",
      at: 'index .Release "Revision"',
      new: ".Release.IsInstall",
    }),
  },
  capabilities: {
    text: template("ConfigMap", "capabilities", {
      scale: '.Capabilities.APIVersions.Has "apps/v1/Scale"',
      removed: '.Capabilities.APIVersions.Has "policy/v1beta1"',
      minor: ".Capabilities.KubeVersion.Minor",
      home: '(lookup "v1" "Namespace" "" "kube-system").metadata.uid',
    }),
  },
  password: {
    text: `{{ $p := randAlphaNum 20 }}\n${template("Secret", "password", {
      plain: "$p",
      url: 'printf "db://%s@%s" $p .Values.colour',
      sum: "print $p .Values.colour | sha256sum",
    })}`,
    meaning: ({ plain, url, sum }, { colour }) => [url.replace(plain, shapeOf), sum === sha256Of(plain + colour)],
    passwords: ({ plain }) => ({ plain }),
  },
  users: {
    text: `apiVersion: v1\nkind: Secret\nmetadata: {name: users}\ndata:
{{- range .Values.users }}\n  {{ . }}: {{ 12 | randAlpha | lower | b64enc }}{{ end }}`,
    meaning: (data) => [Object.keys(data), new Set(Object.values(data)).size],
    passwords: (data) => data,
  },
  id: {
    text: template("ConfigMap", "id", {
      id: "default uuidv4 .Values.none",
      inner: 'tpl "{{ randNumeric 9 }}-{{ .Values.colour }}" .',
    }),
    meaning: ({ id, inner }) => [shapeOf(id), inner.replace(/^\d{9}/, "")],
    passwords: ({ id, inner }) => ({ id, inner: inner.slice(0, 9) }),
  },
  lookup: {
    text: `{{ $old := lookup "v1" "Secret" .Release.Namespace "lookup" }}\n${template("Secret", "lookup", {
      key: 'dig "data" "key" (randAscii 16 | b64enc) $old | b64dec',
      count: 'dig "data" "count" "" $old | b64dec | atoi | add1',
    })}`,
    meaning: ({ key, count }) => [key.length, count],
    passwords: ({ key }) => ({ key }),
  },
  hash: {
    text: template("Secret", "hash", { users: 'htpasswd "ann" .Values.login', alone: "bcrypt .Values.login" }),
    meaning: ({ users, alone }, values, before) =>
      before && before.values.login !== values.login
        ? [users !== before.data.users, alone !== before.data.alone]
        : users.slice(0, 8),
  },
  tls: {
    text: `{{ $ca := genCA "ca" 365 }}{{ $tls := genSignedCert "web" nil (list .Values.colour) 30 $ca }}\n${template(
      "Secret",
      "tls",
      { ca: "$ca.Cert", cert: "$tls.Cert", key: "$tls.Key" },
    )}`,
    meaning({ ca, cert, key }) {
      const leaf = new X509Certificate(cert);
      return [
        leaf.subjectAltName,
        leaf.verify(new X509Certificate(ca).publicKey),
        leaf.checkPrivateKey(createPrivateKey(key)),
      ];
    },
  },
  time: {
    text: template("ConfigMap", "time", { at: 'now | date "2006-01-02T15:04:05.000000Z07:00"', year: "now.Year" }),
    meaning: ({ at, year }, _, before) => [at.startsWith(year), !before || Date.parse(at) > Date.parse(before.data.at)],
  },
  hook: {
    text: template("ConfigMap", "hook", { colour: ".Values.colour" }, { "helm.sh/hook": '"pre-install,post-upgrade"' }),
  },
  once: {
    text: `{{ if .Release.IsInstall }}\n${template("ConfigMap", "once", { colour: ".Values.colour" }, { "helm.sh/hook": '"pre-install"' })}{{ end }}`,
  },
  sub: {
    files: {
      "charts/sub/Chart.yaml": chartFile("sub"),
      "charts/sub/templates/a.yaml": template("Secret", "sub", {
        key: "randAlphaNum 10",
        of: "print .Values.global.colour .Release.Revision",
      }),
    },
    meaning: ({ key, of }) => [shapeOf(key), of],
    passwords: ({ key }) => ({ key }),
  },
};

const NAMES = Object.keys(IDIOMS);
const step = fc.record({
  without: fc.subarray(NAMES, { maxLength: 3 }),
  colour: fc.constantFrom("red", "blue"),
  login: fc.constantFrom("one", "two"),
  users: fc.shuffledSubarray(["ann", "bob", "eve"], { minLength: 1 }),
});

describe("a chart and any edits of it", () => {
  it("end as under Helm, but that passwords stay and that no edit is no change", async function () {
    const [server, helm] = [await sharedApiServer(this), needProgram(this, "helm")];
    async function play(steps) {
      const releases = new Releases(server, helm);
      const last = { ours: undefined, helm: undefined };
      for (const [index, { without, ...own }] of steps.entries()) {
        // Helm makes a revision even of no edit, so each step has one.
        const values = { ...own, index, global: { colour: own.colour } };
        const present = NAMES.filter((name) => !without.includes(name));
        const files = present.map((name) => IDIOMS[name].files ?? { [`templates/${name}.yaml`]: IDIOMS[name].text });
        releases.write(Object.assign({}, ...files));
        await Promise.all([releases.up(values), releases.upgradeWithHelm(values)]);
        expect(await releases.up(values)).to.equal("same");

        const meanings = {};
        for (const whose of ["ours", "helm"] as const) {
          const [contents, earlier] = [await releases.contents(whose), last[whose]];
          meanings[whose] = Object.entries(contents).map(([name, data]) => {
            const { meaning = (all) => all, passwords = () => ({}) } = IDIOMS[name];
            const before = earlier?.contents[name] && { data: earlier.contents[name], values: earlier.values };
            for (const [key, was] of Object.entries(whose === "ours" && before ? passwords(before.data) : {})) {
              expect(passwords(data)[key] ?? was, `${name}.${key}`).to.equal(was);
            }
            return [name, meaning(data, values, before)];
          });
          last[whose] = { contents, values };
        }
        expect(meanings.ours).to.deep.equal(meanings.helm);
      }
      releases.remove();
    }
    const property = fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 4 }), play);
    await fc.assert(property, { seed: 20_261_231, numRuns: 3, endOnFailure: true });
  });
});
