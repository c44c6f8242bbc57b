// Keeps a cluster's own three entries in a shared kubeconfig, as `kubeconfigFile` says.
import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { InputError, messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import type { Fields } from "../../spec/documents.js";
import { contextName, endpoint, type Identity } from "../../spec/identity.js";
import { type KubeconfigFile, kubeconfigFile } from "../../spec/kubeconfig-file.js";
import type { ClusterState } from "../state.js";
import {
  editKubeconfig,
  type Kubeconfig,
  kubeconfigPath,
  LISTS,
  type ListName,
  readKubeconfig,
  writePrivately,
} from "./file.js";

const FILES = { "certificate-authority": "ca.crt", "client-certificate": "client.crt", "client-key": "client.key" };

const folderFor = (path: string, identity: Identity): string =>
  join(dirname(path), `${contextName(identity)}-${identity.clusterId}`);

const fieldsIn = (config: Kubeconfig, list: ListName, identity: Identity): Fields | undefined =>
  config[list]?.find(({ name }) => name === contextName(identity))?.[LISTS[list]] as Fields | undefined;

/** Another cluster of the same name, on another engine, has another CA. */
function isAnothers(config: Kubeconfig, path: string, identity: Identity): boolean {
  const cluster = fieldsIn(config, "clusters", identity);
  if (!cluster) return false;
  const file = resolve(dirname(path), String(cluster["certificate-authority"]));
  if (dirname(file) === folderFor(path, identity)) return false;
  const embedded = Buffer.from(String(cluster["certificate-authority-data"] ?? ""), "base64").toString();
  const ca = embedded || (existsSync(file) ? readFileSync(file, "utf8") : "");
  return ca.trim() !== identity.ca.cert.trim();
}

/** Fields that the user has added to the entry stay. */
function put(config: Kubeconfig, list: ListName, name: string, fields: Fields): void {
  const entries = config[list] ?? [];
  const old = entries.find((each) => each.name === name);
  const entry = { name, ...old, [LISTS[list]]: { ...(old?.[LISTS[list]] as Fields), ...fields } };
  config[list] = old ? entries.with(entries.indexOf(old), entry) : [...entries, entry];
}

function removeFiles(folder: string): void {
  if (!existsSync(folder)) return;
  for (const name of Object.values(FILES)) rmSync(join(folder, name), { force: true });
  if (readdirSync(folder).length === 0) rmdirSync(folder);
}

/** `before` is what the last merge was given. The context is switched to when it is new, and not at every edit. */
export async function mergeInto(
  path: string,
  identity: Identity,
  { switchContext, namespace, embedCerts }: KubeconfigFile,
  before: KubeconfigFile | undefined,
  signal: AbortSignal,
): Promise<void> {
  const [name, folder] = [contextName(identity), folderFor(path, identity)];
  function pem(key: keyof typeof FILES, content: string): Fields {
    if (embedCerts) return { [key]: undefined, [`${key}-data`]: Buffer.from(content).toString("base64") };
    writePrivately(join(folder, FILES[key]), content);
    return { [key]: join(folder, FILES[key]), [`${key}-data`]: undefined };
  }
  await editKubeconfig(path, signal, (config) => {
    if (isAnothers(config, path, identity)) {
      throw new InputError([
        `kubeconfigFile: ${path} has another cluster called ${name}. Choose another name or path, or run \`kubectl config delete-cluster ${name}\`.`,
      ]);
    }
    const isNew = !fieldsIn(config, "contexts", identity) || before?.switchContext === false;
    Object.assign(config, { apiVersion: config.apiVersion ?? "v1", kind: "Config" });
    put(config, "clusters", name, { server: endpoint(identity), ...pem("certificate-authority", identity.ca.cert) });
    put(config, "users", name, {
      ...pem("client-certificate", identity.admin.cert),
      ...pem("client-key", identity.admin.key),
    });
    put(config, "contexts", name, {
      cluster: name,
      user: name,
      ...((namespace !== before?.namespace || (isNew && namespace)) && { namespace }),
    });
    if (switchContext && isNew) config["current-context"] = name;
  });
  if (embedCerts) removeFiles(folder);
}

export async function removeFrom(path: string, identity: Identity, signal: AbortSignal): Promise<void> {
  const name = contextName(identity);
  removeFiles(folderFor(path, identity));
  if (!existsSync(path)) return;
  await editKubeconfig(path, signal, (config) => {
    if (isAnothers(config, path, identity)) return;
    for (const list of Object.keys(LISTS) as ListName[])
      config[list] &&= config[list].filter((entry) => entry.name !== name);
    if (config["current-context"] === name) config["current-context"] = "";
  });
}

export function isMergedInto(path: string, identity: Identity): boolean {
  const config = readKubeconfig(path);
  const lists = Object.keys(LISTS) as ListName[];
  return lists.every((list) => fieldsIn(config, list, identity)) && !isAnothers(config, path, identity);
}

/** A broken file must not keep a cluster from being destroyed. */
export async function removeFromKubeconfigFile(state: ClusterState, operation: Operation): Promise<void> {
  const { kubeconfigPath: path, identity } = state;
  if (!path) return;
  await removeFrom(path, identity, operation.signal).catch((error: unknown) =>
    operation.warn(`The context ${contextName(identity)} was not removed. ${messageOf(error)}`),
  );
}

/** Returns the file's path. `true` keeps the file that it first stood for, whatever `KUBECONFIG` says later. */
export async function updateKubeconfigFile(
  identity: Identity,
  now: KubeconfigFile | undefined,
  state: ClusterState | undefined,
  operation: Operation,
): Promise<string | undefined> {
  const before = kubeconfigFile.parse(state?.args.kubeconfigFile);
  const pinned = before && now && !before.path && !now.path ? state?.kubeconfigPath : undefined;
  const path = now && (pinned ?? kubeconfigPath(now.path, operation));
  if (now && path) await mergeInto(path, identity, now, before, operation.signal);
  if (state && path !== state.kubeconfigPath) await removeFromKubeconfigFile(state, operation);
  return path;
}

export function kubeconfigFileProblems({ kubeconfigPath: path, identity }: ClusterState): string[] {
  try {
    return !path || isMergedInto(path, identity) ? [] : [`${path} has lost the cluster's context`];
  } catch (error) {
    return [messageOf(error)];
  }
}
