import { SHARED_VOLUMES } from "../../../agent/contract.js";
import type { Host } from "../../transport/host.js";

export const sharesVolumes = async (host: Host, signal: AbortSignal): Promise<boolean> =>
  (await host.run(["mountpoint", "--quiet", SHARED_VOLUMES], { signal })).code === 0;
