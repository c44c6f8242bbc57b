// Joins the inputs and ssh_config into the list of machines to log in to.
import { resolve } from "node:path";
import type { Operation } from "../../base/operation.js";
import { portNumber } from "../../spec/scalars.js";
import { addressOf, machineKey, parseDestination, type SshAccess } from "../../spec/ssh.js";
import { SshError, type Subject } from "./errors.js";
import { fromHome, homeOf, hostNameIn, localUser, type Settings, settingsFor } from "./ssh-config.js";

export interface Environment extends Pick<Operation, "env" | "projectDirectory"> {
  /** For a machine that we have made, to which the user's rules for all hosts must not apply. */
  readonly ignoresSshConfig?: boolean;
}

export interface Hop extends Subject {
  readonly access: SshAccess;
  readonly hostName: string;
  readonly port: number;
  readonly user: string;
  readonly pinName: string;
  readonly knownAs: string;
  readonly knownHostsFiles: readonly string[];
  readonly identityFiles: readonly string[];
  readonly identitiesOnly: boolean;
  readonly agent?: string;
}

export interface Route {
  /** In the order in which they are passed. */
  readonly jumps: readonly Hop[];
  readonly target: Hop;
}

const MAX_JUMPS = 8;
const DEFAULT_KEYS = ["~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"];
const WINDOWS_AGENT = "\\\\.\\pipe\\openssh-ssh-agent";

const misconfigured = ({ property, title }: Subject, key: string, problem: string): SshError =>
  new SshError("configuration", `${property}.${key}: for ${title}, ssh_config ${problem}`);

function jumpHostIn(settings: Settings, subject: Subject): SshAccess | undefined {
  if ((settings.get("proxycommand")?.[0] ?? "none") !== "none") {
    const fix = `Use ProxyJump there, or give ${subject.property}.proxy.`;
    throw misconfigured(subject, "proxy", `has a ProxyCommand, which is not supported. ${fix}`);
  }
  const chain = settings.get("proxyjump")?.[0] ?? "none";
  if (chain === "none") return undefined;
  return chain.split(",").reduce<SshAccess | undefined>((proxy, each) => {
    const next = parseDestination(each.trim());
    if (!next) throw misconfigured(subject, "proxy", 'has a ProxyJump that cannot be read. Write "user@host:port".');
    return { ...next, proxy };
  }, undefined);
}

function agentIn(settings: Settings, env: NodeJS.ProcessEnv, expand: (path: string) => string): string | undefined {
  const [agent = "SSH_AUTH_SOCK"] = settings.get("identityagent") ?? [];
  if (agent === "none") return undefined;
  if (agent === "SSH_AUTH_SOCK") return env.SSH_AUTH_SOCK || (process.platform === "win32" ? WINDOWS_AGENT : undefined);
  return /^\$\w+$/.test(agent) ? env[agent.slice(1)] : expand(agent);
}

function hopOf(access: SshAccess, settings: Settings, subject: Subject, environment: Environment): Hop {
  const { env, projectDirectory } = environment;
  const hostName = hostNameIn(settings, access.host);
  const port = access.port ?? portNumber.safeParse(settings.get("port")?.[0] ?? 22).data;
  if (port === undefined) throw misconfigured(subject, "port", "has a Port that is not one. Give 1 to 65535.");
  const user = access.user ?? settings.get("user")?.[0] ?? localUser(env);
  const [alias] = settings.get("hostkeyalias") ?? [];

  const names = { h: hostName, n: access.host, k: alias ?? access.host, r: user, u: localUser(env) };
  const tokens: Record<string, string> = { ...names, "%": "%", d: homeOf(env), p: `${port}` };
  const expand = (path: string): string =>
    fromHome(path, env).replace(/%(.)|\$\{(\w+)\}/g, (all, token, name) => (token ? tokens[token] : env[name]) ?? all);
  const files = (keyword: string, defaults: string[]): string[] =>
    (settings.get(keyword) ?? defaults)
      .filter((path) => path !== "none")
      .map((path) => resolve(projectDirectory, expand(path)));

  return {
    ...subject,
    access,
    hostName,
    port,
    user,
    pinName: machineKey(access),
    knownAs: (alias ?? (port === 22 ? hostName : `[${hostName}]:${port}`)).toLowerCase(),
    knownHostsFiles: [
      ...files("userknownhostsfile", ["~/.ssh/known_hosts", "~/.ssh/known_hosts2"]),
      ...files("globalknownhostsfile", ["/etc/ssh/ssh_known_hosts"]),
    ],
    identityFiles: files("identityfile", DEFAULT_KEYS),
    identitiesOnly: /^(yes|true)$/i.test(settings.get("identitiesonly")?.[0] ?? ""),
    agent: agentIn(settings, env, expand),
  };
}

export function routeTo(name: string, destination: SshAccess, environment: Environment): Route {
  const follow = (access: SshAccess, depth: number): Route => {
    const titleOf = (address: string): string =>
      depth === 0 ? `${name} (${address})` : `the jump host ${address} of ${name}`;
    const subject = { property: `ssh${".proxy".repeat(depth)}`, title: titleOf(addressOf(access.host, access.port)) };
    if (depth > MAX_JUMPS) {
      const problem = 'has a ProxyJump that leads in a circle. Give the jump host "ProxyJump none".';
      throw misconfigured({ ...subject, property: "ssh" }, "proxy", problem);
    }
    const settings: Settings = environment.ignoresSshConfig ? new Map() : settingsFor(access, subject, environment.env);
    const hop = hopOf(access, settings, subject, environment);
    const proxy = access.proxy ?? jumpHostIn(settings, subject);
    const before = proxy && follow(proxy, depth + 1);
    return {
      jumps: before ? [...before.jumps, before.target] : [],
      target: { ...hop, title: titleOf(addressOf(hop.hostName, hop.port)) },
    };
  };
  return follow(destination, 0);
}
