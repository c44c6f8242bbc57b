// Reads a user's kubeconfig. No message here quotes it: it holds credentials.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { Agent } from "node:http";
import type { RequestOptions } from "node:https";
import { dirname, resolve } from "node:path";
import { load, YAMLException } from "js-yaml";
import { z } from "zod";
import { codeOf, InputError, messageOf, PermanentError } from "../base/errors.js";
import { readTextFile } from "../base/text.js";
import { userPath } from "../base/user-path.js";
import { cancellable } from "../base/waiting.js";
import { suggest } from "../spec/properties.js";
import { isPath } from "../spec/user-files.js";
import type { Access } from "./client.js";

/** A credential plugin may wait for a person at a browser. */
const LOGIN_MS = 600_000;

const settings = z.record(z.string(), z.unknown()).nullish();
const entries = z.array(z.object({ name: z.string(), cluster: settings, user: settings, context: settings })).nullish();
const fileSchema = z.object({
  "current-context": z.string().nullish(),
  clusters: entries,
  users: entries,
  contexts: entries,
});

type Settings = Record<string, unknown>;

/** One context of a kubeconfig. */
export interface KubeContext {
  readonly name: string;
  readonly server: string;
  readonly namespace: string;
  readonly cluster: Settings;
  readonly user: Settings;
  /** Where the files that it names are looked for. */
  readonly directory: string;
}

/** The context is not there, which is how most tools leave a cluster that they have deleted. */
export class MissingContextError extends InputError {}

export class MissingFileError extends InputError {}

function sourceOf(kubeconfig: string, projectDirectory: string): { text: string; directory: string } {
  if (!isPath(kubeconfig)) return { text: kubeconfig, directory: projectDirectory };
  const path = userPath(kubeconfig.trim(), projectDirectory);
  if (!existsSync(path)) {
    throw new MissingFileError(["kubeconfig: there is no such file. Give a kubeconfig's text, or its path."]);
  }
  try {
    return { text: readTextFile(path), directory: dirname(path) };
  } catch (error) {
    throw new InputError([`kubeconfig: cannot read the file: ${codeOf(error) ?? messageOf(error)}.`]);
  }
}

function parseFile(text: string): z.output<typeof fileSchema> {
  try {
    return fileSchema.parse(load(text, { json: true }));
  } catch (error) {
    if (!(error instanceof YAMLException || error instanceof z.ZodError)) throw error;
    throw new InputError(["kubeconfig: this is not a kubeconfig. `kubectl config view --raw` prints one."]);
  }
}

function contextIn(file: z.output<typeof fileSchema>, name: string, directory: string): KubeContext {
  const context = file.contexts?.find((entry) => entry.name === name)?.context;
  if (!context) {
    const known = file.contexts?.map((entry) => entry.name) ?? [];
    const advice = known.length > 0 ? suggest(name, known) : "It has no contexts.";
    throw new MissingContextError([`context: the kubeconfig has no context "${name}". ${advice}`]);
  }
  const cluster = file.clusters?.find((entry) => entry.name === context.cluster)?.cluster ?? {};
  const server = String(cluster.server ?? "").replace(/\/+$/, "");
  if (!/^https?:/.test(server) || !URL.canParse(server)) {
    throw new InputError([`kubeconfig: the cluster of context "${name}" needs a server with an https address.`]);
  }
  const user = file.users?.find((entry) => entry.name === context.user)?.user ?? {};
  return { name, server, namespace: String(context.namespace || "default"), cluster, user, directory };
}

export function readContext(kubeconfig: string, desired: string | undefined, projectDirectory: string): KubeContext {
  const { text, directory } = sourceOf(kubeconfig, projectDirectory);
  const file = parseFile(text);
  const name = desired ?? file["current-context"];
  if (!name) throw new InputError(["context: the kubeconfig has no current context. Name one."]);
  return contextIn(file, name, directory);
}

/** Those that can be used, the current one first. */
export function readContexts(kubeconfig: string, projectDirectory: string): KubeContext[] {
  const { text, directory } = sourceOf(kubeconfig, projectDirectory);
  const file = parseFile(text);
  const names = new Set([file["current-context"] ?? "", ...(file.contexts ?? []).map(({ name }) => name)]);
  return [...names].flatMap((name) => {
    try {
      return [contextIn(file, name, directory)];
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  });
}

async function pemOf(from: Settings, key: string, directory: string): Promise<string | undefined> {
  if (from[`${key}-data`]) return Buffer.from(String(from[`${key}-data`]), "base64").toString();
  return from[key] ? readFile(resolve(directory, String(from[key])), "utf8") : undefined;
}

/** Credential plugins and proxies are left to the official client, which is slow to load. */
async function throughOfficialClient({ server, cluster, user, directory }: KubeContext): Promise<Access> {
  const { KubeConfig } = await import("@kubernetes/client-node");
  const exec = user.exec as { command?: string } | undefined;
  const located = exec?.command?.includes("/") ? { exec: { ...exec, command: resolve(directory, exec.command) } } : {};
  const config = new KubeConfig();
  config.loadFromString(
    JSON.stringify({
      "current-context": "only",
      clusters: [{ name: "only", cluster }],
      users: [{ name: "only", user: { ...user, ...located } }],
      contexts: [{ name: "only", context: { cluster: "only", user: "only" } }],
    }),
  );
  config.makePathsAbsolute(directory);
  async function authenticate(): Promise<RequestOptions> {
    const options: RequestOptions = {};
    await cancellable(config.applyToHTTPSOptions(options), AbortSignal.timeout(LOGIN_MS)).catch((cause: unknown) => {
      throw new PermanentError("kubeconfig: its credential plugin failed", { cause });
    });
    return options;
  }
  // A plugin may be slow, and need not say when its token expires: ask it once a minute at most.
  let latest = { options: authenticate(), at: Date.now() };
  const headers = async (): Promise<Record<string, string>> => {
    if (Date.now() - latest.at > 60_000) latest = { options: authenticate(), at: Date.now() };
    return { ...((await latest.options).headers as Record<string, string>) };
  };
  return { server, agent: (await latest.options).agent as Agent, headers };
}

export async function accessOf(context: KubeContext): Promise<Access> {
  const { server, cluster, user, directory } = context;
  // Acting with more rights than the kubeconfig asks for would be worse than refusing it.
  const unsupported = ["as", "as-uid", "as-groups", "as-user-extra", "password"].find((key) => user[key]);
  if (unsupported) throw new InputError([`kubeconfig: a user with "${unsupported}" is not supported.`]);
  if (user.exec || user["auth-provider"]) return throughOfficialClient(context);

  const token = async (): Promise<string> =>
    String(user.tokenFile ? await readFile(resolve(directory, String(user.tokenFile))) : user.token).trim();
  const headers = user.token || user.tokenFile ? async () => ({ authorization: `Bearer ${await token()}` }) : undefined;
  // The official client does not know `tokenFile`.
  if (cluster["proxy-url"]) return { ...(await throughOfficialClient(context)), headers };
  return {
    server,
    ca: await pemOf(cluster, "certificate-authority", directory),
    cert: await pemOf(user, "client-certificate", directory),
    key: await pemOf(user, "client-key", directory),
    servername: cluster["tls-server-name"] ? String(cluster["tls-server-name"]) : undefined,
    rejectUnauthorized: cluster["insecure-skip-tls-verify"] !== true,
    headers,
  };
}
