import { messageOf } from "../../engine/errors.js";
import type { Operation } from "../../engine/operation.js";
import { redact, stringsIn } from "../../engine/redaction.js";
import { passwordsIn, proxySchema } from "../../engine/spec/proxy.js";
import { type Path, valueAt } from "../../engine/spec/unknown.js";
import type { Props } from "../provider.js";
import { identityIn } from "./surroundings.js";

/** An error's message. A program on a node can quote what it was given. */
export function withoutSecrets(error: unknown, inputs: Props): string {
  const secrets = ((inputs.__secrets ?? []) as Path[]).map((path) => valueAt(inputs, path));
  const proxies = [
    proxySchema.safeParse(inputs.proxy ?? valueAt(inputs, ["fromCluster", "proxy"])).data,
    identityIn(inputs)?.proxy,
  ];
  return redact(messageOf(error), [...stringsIn(secrets), ...proxies.flatMap(passwordsIn)]);
}

/** The operation, with no secret in what it reports. A failure that is tried again shows there. */
export const redacting = (operation: Operation, inputs: Props): Operation => ({
  ...operation,
  status: (text) => operation.status(withoutSecrets(text, inputs)),
  warn: (text) => operation.warn(withoutSecrets(text, inputs)),
});
