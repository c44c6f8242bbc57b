// What is offered to a machine at login, in order.
import { resolve } from "node:path";
import ssh2, { type AnyAuthMethod, type BaseAgent, type KeyboardInteractiveAuthMethod, type ParsedKey } from "ssh2";
import { InputError } from "../../base/errors.js";
import { publicKeyIn } from "../../spec/ssh.js";
import { isPath, readText } from "../../spec/user-files.js";
import { SshError } from "./errors.js";
import { keyOfBlob } from "./host-keys.js";
import { readOptional } from "./openssh.js";
import { parsePrivateKey } from "./private-keys.js";
import type { Environment, Hop } from "./route.js";
import { fromHome } from "./ssh-config.js";

export interface Credential {
  /** As an error names it. One that proves to be of no use adds why. */
  title: string;
  /** The name by which a server offers it. */
  readonly method: "publickey" | "password" | "keyboard-interactive";
  /** Nothing, when it proves to be of no use. */
  prepare(): AnyAuthMethod | undefined;
}

function givenKey(hop: Hop, value: string, { env, projectDirectory }: Environment): Credential {
  const title = `${hop.property}.privateKey`;
  let text: string;
  try {
    text = readText(isPath(value) ? fromHome(value.trim(), env) : value, title, projectDirectory);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const problem = "is not a file that can be read. Give the key's text, or its path.";
    throw new SshError("configuration", `${title}: the key for ${hop.title} ${problem}`);
  }
  const key = parsePrivateKey(text, hop.access.privateKeyPassword);
  if (key === "not a key") {
    const problem = "is not an Ed25519, ECDSA or RSA private key. Give one in OpenSSH's format, and not its .pub file.";
    throw new SshError("configuration", `${title}: the key for ${hop.title} ${problem}`);
  }
  if (typeof key === "string") {
    const problem = key === "no passphrase" ? "has a passphrase. Give it here." : "has another passphrase. Correct it.";
    throw new SshError("credentials", `${title}Password: the key for ${hop.title} ${problem}`);
  }
  return { title, method: "publickey", prepare: () => ({ type: "publickey", username: hop.user, key }) };
}

function passwordOf({ user: username, property }: Hop, password: string): Credential[] {
  const title = `${property}.password`;
  let isSpent = false;
  // A later question asks for something else, such as a one-time code or a new password.
  const prompt: KeyboardInteractiveAuthMethod["prompt"] = (_name, _instructions, _language, prompts, finish) => {
    const answers = prompts.map(({ echo }) => (echo || isSpent ? "" : password));
    isSpent ||= answers.includes(password);
    finish(answers);
  };
  return [
    { title, method: "password", prepare: () => ({ type: "password", username, password }) },
    { title, method: "keyboard-interactive", prepare: () => ({ type: "keyboard-interactive", username, prompt }) },
  ];
}

const textOf = (file: string): string | undefined => readOptional(file)?.toString();

/** A server allows few tries, so the keys that ssh_config names go first. */
function agentAt(socket: string, hop: Hop): Credential {
  const named = hop.identityFiles.map((file) => publicKeyIn(textOf(`${file}.pub`) ?? textOf(file) ?? ""));
  const isNamed = (key: ParsedKey): boolean => named.includes(keyOfBlob(key.getPublicSSH()));
  const takesOthers = !hop.identitiesOnly || hop.access.agentSocketPath !== undefined;
  const agent = ssh2.createAgent(socket) as BaseAgent<ParsedKey>;
  const list = agent.getIdentities.bind(agent);
  const prepare = (): AnyAuthMethod => ({ type: "agent", username: hop.user, agent });
  const credential: Credential = { title: "the agent's keys", method: "publickey", prepare };
  agent.getIdentities = (done) =>
    list((error, found = []) => {
      const keys = found as ParsedKey[];
      if (error) credential.title = `the agent at ${socket} (it does not answer)`;
      done(null, [...keys.filter(isNamed), ...keys.filter((key) => takesOthers && !isNamed(key))]);
    });
  return credential;
}

function keyFile(file: string, hop: Hop): Credential[] {
  const text = textOf(file);
  if (text === undefined) return [];
  const prepare = (): AnyAuthMethod | undefined => {
    const key = parsePrivateKey(text, hop.access.privateKeyPassword);
    if (typeof key !== "string") return { type: "publickey", username: hop.user, key };
    const why = key === "not a key" ? "not a private key" : `it needs ${hop.property}.privateKeyPassword`;
    credential.title = `${file} (${why})`;
    return undefined;
  };
  const credential: Credential = { title: file, method: "publickey", prepare };
  return [credential];
}

export function credentialsFor(hop: Hop, environment: Environment): Credential[] {
  const { privateKey, agentSocketPath, password } = hop.access;
  const { env, projectDirectory } = environment;
  const socketAt = (path: string): string =>
    path === "pageant" || /^[\\/]{2}\.[\\/]pipe/.test(path) ? path : resolve(projectDirectory, fromHome(path, env));
  const given = [
    ...(privateKey ? [givenKey(hop, privateKey, environment)] : []),
    ...(agentSocketPath ? [agentAt(socketAt(agentSocketPath), hop)] : []),
    ...(password ? passwordOf(hop, password) : []),
  ];
  // A password alone leaves the user's own keys in play: it may be meant for sudo only.
  if (privateKey || agentSocketPath) return given;
  const agent = hop.agent ? [agentAt(hop.agent, hop)] : [];
  return [...given, ...agent, ...hop.identityFiles.flatMap((file) => keyFile(file, hop))];
}

/** Offers each credential once, when the server takes its kind. A server may ask for several in turn. */
export class Authentication {
  readonly #tried: Credential[] = [];
  #methods: readonly string[] = [];

  constructor(
    private readonly hop: Hop,
    private readonly credentials: readonly Credential[],
  ) {}

  /** `methods` is null until the server has named them, which it does when it is offered nothing. */
  next(methods: readonly string[] | null): AnyAuthMethod | false {
    if (methods === null) return { type: "none", username: this.hop.user };
    this.#methods = methods;
    const credential = this.credentials.find((each) => methods.includes(each.method) && !this.#tried.includes(each));
    if (!credential) return false;
    this.#tried.push(credential);
    return credential.prepare() ?? this.next(methods);
  }

  failure(reason?: string): SshError {
    const { property, title, user, access } = this.hop;
    const given = (["privateKey", "agentSocketPath", "password"] as const).find((key) => access[key]);
    const tried = [...new Set(this.#tried.map((each) => each.title))].join(", ") || "nothing";
    return new SshError(
      "credentials",
      `${property}.${given ?? "privateKey"}: ${title} did not let "${user}" in${reason ? ` (${reason})` : ""}. ` +
        `It takes: ${this.#methods.join(", ")}. Tried: ${tried}. ` +
        `Check ${property}.user, and give a ${property}.privateKey or ${property}.password that it accepts.`,
    );
  }
}
