// Pulumi's protocol gives `diff` the old inputs, and lets it say which fields a preview shows. The SDK's host of
// dynamic providers passes on neither, so both are reached through its message classes. With an SDK that works
// otherwise no request is seen here, and Pulumi compares the inputs itself.
import { createRequire } from "node:module";
import type { DiffRequest } from "@pulumi/pulumi/proto/provider_pb.js";
import type { Props } from "./provider.js";

type Protocol = typeof import("@pulumi/pulumi/proto/provider_pb.js");

export type ChangeKind = "ADD" | "DELETE" | "UPDATE";

/** By Pulumi's property paths. */
export interface DetailedDiff {
  readonly keys: readonly string[];
  readonly paths: ReadonlyMap<string, ChangeKind>;
}

const requests = new Map<unknown, DiffRequest>();
let answering: DetailedDiff | undefined;

function listen({ DiffRequest, DiffResponse, PropertyDiff }: Protocol): void {
  const [{ getId }, { setChanges }] = [DiffRequest.prototype, DiffResponse.prototype];
  DiffRequest.prototype.getId = function () {
    requests.set(this.getUrn(), this);
    return getId.call(this);
  };
  DiffResponse.prototype.setChanges = function (changes) {
    const details = answering;
    answering = undefined;
    if (details) this.setHasdetaileddiff(true).setDiffsList([...details.keys]);
    for (const [path, kind] of details?.paths ?? []) {
      this.getDetaileddiffMap().set(path, new PropertyDiff().setKind(PropertyDiff.Kind[kind]).setInputdiff(true));
    }
    return setChanges.call(this, changes);
  };
}

try {
  listen(createRequire(process.argv[1] ?? import.meta.url)("@pulumi/pulumi/proto/provider_pb.js"));
} catch {
  // Previews are longer then, and nothing else changes.
}

/** The rest of what Pulumi has sent for the `diff` that is under way. */
export function takeRequest(urn: unknown): { olds: Props; ignoreChanges: string[] } | undefined {
  const request = requests.get(urn);
  requests.delete(urn);
  const olds = request?.getOldInputs()?.toJavaScript();
  return request && olds && { olds, ignoreChanges: request.getIgnorechangesList() };
}

/** The host reads `changes` and fills in its response in one tick, so no other answer comes between. */
export const withDetails = (result: object, details: DetailedDiff): object => ({
  ...result,
  get changes(): boolean {
    answering = details;
    return true;
  },
});
