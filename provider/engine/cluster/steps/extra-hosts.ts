import { PATHS, program } from "../../node/paths.js";
import { recording } from "../../node/record.js";
import { execute, writeFiles } from "../../transport/host.js";
import type { Actions } from "../step.js";
import type { Context } from "./context.js";

export function configureExtraHosts(
  { cluster, signal }: Context,
  step: Actions["configure-extra-hosts"],
): Promise<void> {
  const host = cluster.driver.host(step.host);
  const content = step.entries.map(({ address, name }) => `${address} ${name}\n`).join("");
  return recording(host, ["extraHosts", step.hash], signal, async () => {
    await writeFiles(host, [{ path: PATHS.extraHosts, content }], signal);
    await execute(host, [program("apply-hosts")], { signal });
  });
}
