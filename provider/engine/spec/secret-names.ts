import { z } from "zod";
import { InputError } from "../base/errors.js";
import type { Path } from "../base/unknown.js";

export const propertyAt = (path: Path): string =>
  z.core.toDotPath(path.map((key) => (/^\d+$/.test(String(key)) ? Number(key) : key)));

export const SECRET_NAME_ADVICE =
  "A name shows in previews and in Pulumi's state. Use another value, or pulumi.unsecret() if this one need not be hidden.";

/** Refuses the secrets whose dotted path `names` matches. */
export function refuseSecretNames(secrets: readonly Path[], names: RegExp): void {
  const named = secrets.filter((path) => names.test(path.join(".")));
  if (named.length > 0)
    throw new InputError(named.map((path) => `${propertyAt(path)}: cannot be a secret. ${SECRET_NAME_ADVICE}`));
}
