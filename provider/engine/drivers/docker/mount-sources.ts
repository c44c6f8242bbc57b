import type { Operation } from "../../base/operation.js";
import type { Mount } from "../../spec/mounts.js";
import type { DriverTarget, LocatedMounts } from "../factory.js";
import { locateLocalMounts, missingSourceProblems } from "../mounts.js";
import { remoteHostOf } from "./connection.js";
import { engineAddresses, thisMachine } from "./discovery.js";

/** The sources for a remote engine are on its machine, and stay as they are. No engine is asked. */
export function locateMounts(mounts: readonly Mount[], target: DriverTarget, operation: Operation): LocatedMounts {
  const engine = target.engine ?? engineAddresses(thisMachine(operation.env))[0];
  const remote = engine && remoteHostOf(engine);
  if (!remote) {
    const located = locateLocalMounts(mounts, operation.projectDirectory);
    return { located, problems: located.flatMap(missingSourceProblems) };
  }
  const problems = mounts
    .filter(({ hostPath }) => !hostPath.startsWith("/"))
    .map(({ hostPath }) => `mounts: the engine is on ${remote}. For ${hostPath}, give an absolute path there.`);
  return { located: [...mounts], problems };
}
