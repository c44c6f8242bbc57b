import { existsSync, realpathSync } from "node:fs";
import { userPath } from "../../base/user-path.js";
import type { EngineAddress } from "../../spec/identity.js";
import type { Mount } from "../../spec/mounts.js";
import { remoteHostOf } from "./connection.js";

/** With absolute sources. Those for a remote engine are on its machine, and stay as they are. */
export function locateMounts(
  mounts: readonly Mount[],
  engine: EngineAddress | undefined,
  projectDirectory: string,
): Mount[] {
  if (engine && remoteHostOf(engine)) return [...mounts];
  return mounts.map((mount) => {
    const path = userPath(mount.hostPath, projectDirectory);
    // A desktop engine shares folders by their real paths.
    return { ...mount, hostPath: existsSync(path) ? realpathSync(path) : path };
  });
}

export function mountProblems(
  mounts: readonly Mount[],
  engine: EngineAddress | undefined,
  projectDirectory: string,
): string[] {
  const remote = engine && remoteHostOf(engine);
  const problems = locateMounts(mounts, engine, projectDirectory).flatMap(({ hostPath }) => {
    if (!remote) return existsSync(hostPath) ? [] : `mounts: ${hostPath} does not exist. Make it, or correct the path.`;
    return hostPath.startsWith("/")
      ? []
      : `mounts: the engine is on ${remote}. For ${hostPath}, give an absolute path there.`;
  });
  return [...new Set(problems)];
}
