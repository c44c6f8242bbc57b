// Keeps a cluster's and a node's secrets out of messages.
import { loadAll } from "js-yaml";
import { messageOf } from "../../engine/base/errors.js";
import type { Operation } from "../../engine/base/operation.js";
import { keysIn, redactor, stringsIn } from "../../engine/base/redaction.js";
import { type Path, valueAt } from "../../engine/base/unknown.js";
import { isPropertyName } from "../../engine/spec/properties.js";
import { passwordsIn, proxySchema } from "../../engine/spec/proxy.js";
import type { Props } from "../provider.js";
import { identityIn } from "./environment.js";

/** Shorter values in a document are names, such as `v1`. */
const SHORTEST_IN_DOCUMENT = 8;

/** A patch or a kubeconfig can be one secret text, of which a message quotes a key or a value. */
function documentsIn(text: string): unknown[] {
  try {
    return loadAll(text, { json: true }).filter((document) => typeof document === "object");
  } catch {
    return [];
  }
}

export const secretPathsIn = (inputs: Props): Path[] => (inputs.__secrets ?? []) as Path[];

/** An error's message. A program on a node can quote what it was given. */
export function withoutSecrets(error: unknown, inputs: Props): string {
  const secrets = secretPathsIn(inputs).map((path) => valueAt(inputs, path));
  const documents = stringsIn(secrets).flatMap(documentsIn);
  const proxies = [
    proxySchema.safeParse(inputs.proxy ?? valueAt(inputs, ["fromCluster", "proxy"])).data,
    identityIn(inputs)?.proxy,
  ];
  const values = [
    ...stringsIn(secrets),
    ...stringsIn(documents).filter(({ length }) => length >= SHORTEST_IN_DOCUMENT),
    ...proxies.flatMap(passwordsIn),
  ];
  const message = messageOf(error);
  // Logins are always kept as a secret, and their keys are the registries in images' names.
  const keys = keysIn([secrets, documents]).filter(
    (key) => !isPropertyName(key) && !(/[.:]/.test(key) && message.includes(`${key}/`)),
  );
  return redactor(values, keys)(message);
}

/** The operation, with no secret in what it reports. A failure that is tried again shows there. */
export const redacting = (operation: Operation, inputs: Props): Operation => ({
  ...operation,
  status: (text) => operation.status(withoutSecrets(text, inputs)),
  warn: (text) => operation.warn(withoutSecrets(text, inputs)),
});
