import type { Operation } from "../base/operation.js";
import type { Outbound } from "../base/outbound.js";
import { resolveSources, type SourcesSpec } from "../spec/sources.js";
import { readTrusted } from "../spec/user-files.js";
import { isRecording } from "./bundle/recording.js";

export interface OutboundSettings {
  readonly proxy?: Outbound["proxy"];
  readonly trustedCaCertificates?: readonly string[];
  readonly sources?: SourcesSpec;
}

/** The operation, with its downloads going the way that a cluster's settings say. */
export async function withOutbound(operation: Operation, settings: OutboundSettings): Promise<Operation> {
  const { proxy, trustedCaCertificates = [], sources = {} } = settings;
  const authorities = readTrusted(trustedCaCertificates, operation.projectDirectory).join("");
  const resolved = await resolveSources(sources, operation);
  // The program may already name the bundle that is being made.
  const bundle = isRecording(operation) ? undefined : resolved.bundle;
  return { ...operation, outbound: { proxy, authorities: authorities || undefined, bundle, sources: resolved } };
}
