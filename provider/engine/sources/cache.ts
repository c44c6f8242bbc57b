import { homedir } from "node:os";
import { join } from "node:path";

/** Where this user's downloads and locks are kept. Deleting it loses nothing. */
export function cacheDirectory(env: NodeJS.ProcessEnv): string {
  if (env.LOCALCLUSTER_CACHE) return env.LOCALCLUSTER_CACHE;
  const usual: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(homedir(), "Library", "Caches"),
    win32: env.LOCALAPPDATA,
  };
  return join(env.XDG_CACHE_HOME || usual[process.platform] || join(homedir(), ".cache"), "pulumi-localcluster");
}
