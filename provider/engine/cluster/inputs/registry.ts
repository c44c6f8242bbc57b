import { addonSet } from "../../spec/addon-set.js";
import { type RegistryHosts, registryHosts, registryPortIn } from "../../spec/own-addons.js";

/** Where the `registry` addon is, if the argument `addons` turns it on. */
export function registryOf(addons: unknown): RegistryHosts | undefined {
  const port = registryPortIn(addonSet.safeParse(addons).data ?? {});
  return port ? registryHosts(port) : undefined;
}
