import { isSecret, Output, output, Resource, secret } from "@pulumi/pulumi";

/** Where the secrets are in a resource's arguments. Pulumi hands a dynamic provider their values alone. */
export async function secretPaths(value: unknown, path: string[] = []): Promise<string[][]> {
  if (Output.isInstance(value)) return (await isSecret(value)) ? [path] : [];
  if (value instanceof Promise) return secretPaths(await value, path);
  if (typeof value !== "object" || value === null || Resource.isInstance(value)) return [];
  const found = await Promise.all(Object.entries(value).map(([key, child]) => secretPaths(child, [...path, key])));
  return found.flat();
}

/** The object with `keys` made secret, whether or not the user marked them. One that is yet to come is all secret. */
export function withSecretKeys<T>(value: T, keys: readonly string[]): T {
  if (Output.isInstance(value) || value instanceof Promise) {
    const holdsAny = (known: unknown): boolean => keys.some((key) => key in Object(known));
    return output(value).apply((known) => (holdsAny(known) ? secret(known) : known)) as T;
  }
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, child]) => [
    key,
    keys.includes(key) && child ? secret(child) : child,
  ]);
  return Object.fromEntries(entries) as T;
}

const LOGINS = ["password", "privateKey", "privateKeyPassword"];

const holdsLogin = (value: unknown): boolean => LOGINS.some((key) => JSON.stringify(value ?? "").includes(`"${key}":`));

/** A node, or a list of nodes, with the credentials in `ssh` made secret, a jump host's too. */
export function withSecretLogins<T>(value: T): T {
  if (Output.isInstance(value) || value instanceof Promise) {
    return output(value).apply((known) => (holdsLogin(known) ? secret(known) : known)) as T;
  }
  if (Array.isArray(value)) return value.map(withSecretLogins) as T;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(withSecretKeys(value, LOGINS));
  return Object.fromEntries(
    entries.map(([key, child]) => [key, /^(ssh|proxy)$/.test(key) ? withSecretLogins(child) : child]),
  ) as T;
}

/** Its URLs can hold a password. */
export const withSecretProxy = <T>(proxy: T): T =>
  proxy && (typeof proxy === "string" || Output.isInstance(proxy) || proxy instanceof Promise)
    ? (secret(proxy) as T)
    : withSecretKeys(proxy, ["http", "https"]);
