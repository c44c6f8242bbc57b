import type { Operation } from "../../base/operation.js";
import type { PublicIdentity } from "../../spec/identity.js";
import { powerDown, powerUp } from "../power.js";
import { findCluster, requireRunning } from "./find.js";
import { openFound } from "./open.js";

export interface PowerRequest {
  readonly cluster?: string;
  readonly state: "running" | "paused" | "stopped";
}

export async function setPower({ cluster: name, state }: PowerRequest, operation: Operation): Promise<PublicIdentity> {
  const found = await findCluster(name, operation);
  const notPaused = found.nodes.filter(({ power }) => power !== "paused");
  if (state === "paused") requireRunning(found, notPaused);
  const cluster = await openFound(found, operation, "hosts");
  await (state === "running" ? powerUp(cluster, operation) : powerDown(cluster, state, operation));
  return found.identity;
}
