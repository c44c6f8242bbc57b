// The library only parses. Its own evaluation knows no Include, and runs programs.
import { existsSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { type Directive, type Line, LineType, parse } from "ssh-config";
import { globSync } from "tinyglobby";
import { codeOf, messageOf } from "../../base/errors.js";
import { readTextFile } from "../../base/text.js";
import type { SshAccess } from "../../spec/ssh.js";
import { SshError, type Subject } from "./errors.js";
import { matchesPatterns } from "./openssh.js";

/** The words of each keyword that applies, by the keyword in lower case. */
export type Settings = ReadonlyMap<string, readonly string[]>;

const MAX_INCLUDE_DEPTH = 16;
const RIVALS: Readonly<Record<string, string>> = { proxyjump: "proxycommand", proxycommand: "proxyjump" };

export const homeOf = (env: NodeJS.ProcessEnv): string =>
  (process.platform === "win32" ? env.USERPROFILE || env.HOME : env.HOME || env.USERPROFILE) || homedir();

export const fromHome = (path: string, env: NodeJS.ProcessEnv): string =>
  path.replace(/^~(?=[\\/]|$)/, () => homeOf(env));

export function localUser(env: NodeJS.ProcessEnv): string {
  try {
    return userInfo().username;
  } catch (error) {
    // A container may run under an id that has no account.
    if (codeOf(error) !== "ERR_SYSTEM_ERROR") throw error;
    return env.USER ?? "root";
  }
}

export const hostNameIn = (settings: Settings, alias: string): string =>
  settings.get("hostname")?.[0]?.replace(/%([h%])/g, (_, token) => (token === "h" ? alias : "%")) ?? alias;

const wordsOf = ({ value }: Directive): string[] => (typeof value === "string" ? [value] : value.map(({ val }) => val));

function filesMatching(pattern: string): string[] {
  if (!/[*?[]/.test(pattern) || existsSync(pattern)) return [pattern];
  let cwd = dirname(pattern);
  while (!existsSync(cwd) && cwd !== dirname(cwd)) cwd = dirname(cwd);
  return globSync(relative(cwd, pattern).replaceAll("\\", "/"), { cwd, absolute: true }).sort();
}

class Evaluation {
  readonly settings = new Map<string, string[]>();
  wantsFinalPass = false;
  isFinalPass = false;

  constructor(
    private readonly access: SshAccess,
    private readonly subject: Subject,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  read(file: string, depth = 0): void {
    if (depth > MAX_INCLUDE_DEPTH) throw this.#unreadable(file, "it includes itself");
    this.#apply(this.#linesOf(file), depth);
  }

  #linesOf(file: string): Line[] {
    let text: string | undefined;
    try {
      text = readTextFile(file);
      return parse(text);
    } catch (error) {
      if (["ENOENT", "ENOTDIR", "EISDIR"].includes(codeOf(error) ?? "")) return [];
      if (text === undefined) throw this.#unreadable(file, codeOf(error) ?? messageOf(error));
      // The parser's message quotes the line, which may hold a secret.
      throw this.#unreadable(file, "a quote is not closed, or a value is missing");
    }
  }

  #unreadable(file: string, why: string): SshError {
    const { property, title } = this.subject;
    return new SshError("configuration", `${property}.host: cannot read ${file} for ${title}: ${why}. Fix the file.`);
  }

  #apply(lines: readonly Line[], depth: number): void {
    for (const line of lines) {
      if (line.type !== LineType.DIRECTIVE) continue;
      const [keyword, words] = [line.param.toLowerCase(), wordsOf(line)];
      if ("config" in line) {
        if (keyword === "host" ? this.#isHost(words) : this.#meets(words)) this.#apply(line.config, depth);
      } else if (keyword === "include") {
        const patterns = words.map((word) => resolve(homeOf(this.env), ".ssh", fromHome(word, this.env)));
        for (const file of patterns.flatMap(filesMatching)) this.read(file, depth + 1);
      } else if (keyword === "identityfile") {
        this.settings.set(keyword, [...new Set([...(this.settings.get(keyword) ?? []), ...words])]);
      } else if (!this.settings.has(keyword) && !this.settings.has(RIVALS[keyword] ?? keyword)) {
        this.settings.set(keyword, words);
      }
    }
  }

  #isHost(patterns: readonly string[]): boolean {
    const { host } = this.access;
    return matchesPatterns(patterns, this.isFinalPass ? hostNameIn(this.settings, host) : host);
  }

  /** A criterion that we do not evaluate, such as `exec`, is never met, even when it is negated. */
  #meets([word, ...rest]: readonly string[]): boolean {
    if (word === undefined) return true;
    const criterion = word.toLowerCase().replace(/^!/, "");
    const isAffirmed = !word.startsWith("!");
    if (criterion === "final") this.wantsFinalPass = true;
    if (criterion === "all") return isAffirmed && this.#meets(rest);
    if (criterion === "final" || criterion === "canonical") return this.isFinalPass === isAffirmed && this.#meets(rest);
    const value = new Map([
      ["host", hostNameIn(this.settings, this.access.host)],
      ["originalhost", this.access.host],
      ["user", this.access.user ?? this.settings.get("user")?.[0] ?? localUser(this.env)],
      ["localuser", localUser(this.env)],
    ]).get(criterion);
    const [patterns = "", ...others] = rest;
    return value !== undefined && matchesPatterns(patterns.split(","), value) === isAffirmed && this.#meets(others);
  }
}

/** What ~/.ssh/config says about a machine. As in OpenSSH, a keyword's first value wins. */
export function settingsFor(access: SshAccess, subject: Subject, env: NodeJS.ProcessEnv): Settings {
  const file = join(homeOf(env), ".ssh", "config");
  const evaluation = new Evaluation(access, subject, env);
  evaluation.read(file);
  evaluation.isFinalPass = true;
  if (evaluation.wantsFinalPass) evaluation.read(file);
  return evaluation.settings;
}
