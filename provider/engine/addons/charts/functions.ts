// Helm's functions whose result differs from run to run, and the templates that stand in for them. Each asks us for
// the result that it had before, through `lookup`, which is a template's only way out. If we have none, Helm makes one.
import { fingerprint } from "../../base/fingerprint.js";

/** The API group of those questions. No cluster sees it. */
export const OUR_API = "templates.localcluster.internal/v1";

/**
 * What an edit does to a result. A `password` is kept. So are a `certificate` and what is `derived`, while their
 * arguments are the same. A `time` is taken anew.
 */
export type Nature = "password" | "certificate" | "derived" | "time";

interface Varying {
  readonly nature: Nature;
  /** One letter for each argument: `i` for an integer, `c` for a certificate, and else `v`. */
  readonly takes: string;
  /** The stages that turn the result into text, and back. */
  readonly toText?: string;
  readonly fromText?: string;
}

const TIME_LAYOUT = '"2006-01-02T15:04:05.999999999Z07:00"';

const password = (takes: string): Varying => ({ nature: "password", takes });
const derived = (takes: string): Varying => ({ nature: "derived", takes });
const certificate = (takes: string): Varying => ({
  nature: "certificate",
  takes,
  toText: "toJson",
  fromText: "fromJson",
});

export const VARYING: Readonly<Record<string, Varying>> = {
  randAlphaNum: password("i"),
  randAlpha: password("i"),
  randNumeric: password("i"),
  randAscii: password("i"),
  randBytes: password("i"),
  randInt: { ...password("ii"), toText: "toString", fromText: "atoi" },
  uuidv4: password(""),
  genPrivateKey: password("v"),
  shuffle: password("v"),
  bcrypt: derived("v"),
  htpasswd: derived("vv"),
  encryptAES: derived("vv"),
  genCA: certificate("vi"),
  genCAWithKey: certificate("viv"),
  genSelfSignedCert: certificate("vvvi"),
  genSelfSignedCertWithKey: certificate("vvviv"),
  genSignedCert: certificate("vvvic"),
  genSignedCertWithKey: certificate("vvvicv"),
  now: { nature: "time", takes: "", toText: `date ${TIME_LAYOUT}`, fromText: `toDate ${TIME_LAYOUT}` },
  ago: { nature: "time", takes: "v" },
};

/** Text that may have something to rewrite. Go reads this pattern too. */
const MAY_VARY = `\\b(${[...Object.keys(VARYING), "keys", "tpl"].join("|")})\\b`;

const standInFor = (name: string): string => `"localcluster.${name}"`;

/** A question is the name of an object, in which a slash cannot stand. */
const ask = (kind: string, subject: string, text: string): string =>
  `(lookup "${OUR_API}" "${kind}" "" (printf "%s.%s" ${subject} (${text} | b64enc | replace "/" "_")))`;

const define = (name: string, ...actions: string[]): string =>
  [`define ${standInFor(name)}`, ...actions, "end"].map((action) => `{{- ${action} -}}`).join("\n");

/** It gets a list: the place of the call, and then the arguments. */
function standIn(name: string, { takes, toText }: Varying): string {
  const argument = (kind: string, at: number): string => {
    const given = `(index . ${at + 1})`;
    // In a list, a constant such as 1e3 has lost the type that a call would give it.
    if (kind === "i") return `(int ${given})`;
    return kind === "c" ? `(buildCustomCert (b64enc ${given}.Cert) (b64enc ${given}.Key))` : given;
  };
  return define(
    name,
    `$call := ${ask("Call", "(first .)", "rest . | toJson | sha256sum")}`,
    'if hasKey $call "result"',
    "$call.result",
    "else",
    `$result := ${[name, ...[...takes].map(argument)].join(" ")}${toText ? ` | ${toText}` : ""}`,
    `$_ := ${ask("Result", "$call.turn", "$result")}`,
    "$result",
    "end",
  );
}

export const STAND_INS = [
  ...Object.entries(VARYING).map(([name, varying]) => standIn(name, varying)),
  // Values and files hold templates too.
  define(
    "tpl",
    "$text := index . 1",
    `if and (contains "{{" $text) (regexMatch \`${MAY_VARY}\` $text)`,
    `$text = ${ask("Template", "(first .)", "$text")}.result`,
    "end",
    "tpl $text (index . 2)",
  ),
].join("\n");

/** `helm template` always says 1. All of a chart's templates share the map, so this has to be rendered first. */
export const SETS_REVISION = `{{- $_ := set .Release "Revision" (atoi ${ask("Revision", '"of"', '"release"')}.result) -}}`;

// What follows turns a template's calls into calls of the stand-ins. Every line stays where it is.
const QUOTED = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\x60[^\x60]*\x60`;
const COMMENT = String.raw`\{\{(?:-\s)?/\*[^]*?\*/(?:\s-)?\}\}`;
const ACTION = new RegExp(String.raw`${COMMENT}|\{\{(?:${QUOTED}|[^"'\x60])*?\}\}`, "g");
/** A quoted text, the end of the action, a name with the fields that follow it, or one character. */
const TOKEN = new RegExp(String.raw`${QUOTED}|(?:\s-)?\}\}$|[$.]?[\p{L}\p{N}_.]+|[^]`, "gu");

/** A call's place has this ending when the template itself gives its length, so that no input decides it. */
export const LITERAL = "-literal";

export const functionAt = (site: string): string => site.split("-")[0] ?? "";

const callOf = (name: string): string => {
  const fromText = VARYING[name]?.fromText;
  return ` | include ${standInFor(name)}${fromText ? ` | ${fromText}` : ""} `;
};

function rewriteAction(action: string, siteOf: (name: string) => string): string {
  // What has to follow the command that is open at each depth of parentheses.
  const endings = [""];
  const close = (): string => endings.splice(-1, 1, "")[0] ?? "";
  return action.replace(TOKEN, (token, at: number) => {
    if (token === "(") endings.push("");
    if (token === ")") return `${endings.pop() ?? ""})`;
    if (token === "|" || at + token.length === action.length) return close() + token;
    const [name = ""] = token.split(".");
    // Go gives a map's keys in another order each time.
    if (token === "keys") endings[endings.length - 1] = " | sortAlpha ";
    if (name !== "tpl" && !Object.hasOwn(VARYING, name)) return token;
    const isLiteral = /^\s+\d+\s*(\||\)|-?\}\})/.test(action.slice(at + token.length));
    const list = `list "${siteOf(name)}${isLiteral ? LITERAL : ""}"`;
    if (VARYING[name]?.takes === "") return `(${list}${callOf(name)})${token.slice(name.length)}`;
    endings[endings.length - 1] = callOf(name);
    return list;
  });
}

/** `origin` tells this text from the chart's others, and is the same in the chart's next version. */
export function rewrite(template: string, origin: string): string {
  const mayVary = new RegExp(MAY_VARY);
  if (!mayVary.test(template)) return template;
  const counts = new Map<string, number>();
  function siteOf(name: string): string {
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return `${name}-${fingerprint(origin)}-${counts.get(name)}`;
  }
  const isComment = (action: string): boolean => /^\{\{(-\s)?\/\*/.test(action);
  return template.replace(ACTION, (action) =>
    isComment(action) || !mayVary.test(action) ? action : rewriteAction(action, siteOf),
  );
}
