import { isSecret, Output, Resource } from "@pulumi/pulumi";

/** Where the secrets are in a resource's arguments. Pulumi hands a dynamic provider their values alone. */
export async function secretPaths(value: unknown, path: string[] = []): Promise<string[][]> {
  if (Output.isInstance(value)) return (await isSecret(value)) ? [path] : [];
  if (value instanceof Promise) return secretPaths(await value, path);
  if (typeof value !== "object" || value === null || Resource.isInstance(value)) return [];
  const found = await Promise.all(Object.entries(value).map(([key, child]) => secretPaths(child, [...path, key])));
  return found.flat();
}
