// Turns a template's calls of varying functions into calls of their stand-ins. Every line stays where it is.
import { fingerprint } from "../../base/fingerprint.js";
import { MAY_VARY, standInFor, VARYING } from "./functions.js";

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

function rewriteAction(action: string, factoryOf: (name: string) => string): string {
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
    const list = `list "${factoryOf(name)}${isLiteral ? LITERAL : ""}"`;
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
  function factoryOf(name: string): string {
    counts.set(name, (counts.get(name) ?? 0) + 1);
    return `${name}-${fingerprint(origin)}-${counts.get(name)}`;
  }
  const isComment = (action: string): boolean => /^\{\{(-\s)?\/\*/.test(action);
  return template.replace(ACTION, (action) =>
    isComment(action) || !mayVary.test(action) ? action : rewriteAction(action, factoryOf),
  );
}
