// What `up` would do, and the lines that say so. Nothing is changed.
import { isDeepStrictEqual } from "node:util";
import { InputError, messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { valueAt } from "../../base/unknown.js";
import { type ClusterSpec, clusterSchema } from "../../spec/cluster.js";
import { identityChanges } from "../../spec/identity-changes.js";
import { changedProperties, type Property } from "../../spec/properties.js";
import { parse } from "../../spec/validate.js";
import { versionChangeProblem } from "../../spec/version.js";
import { check } from "../check.js";
import { diff } from "../diff.js";
import { check as checkIdentity, isLost } from "../identity.js";
import { secretValuesIn } from "../inputs/secrets.js";
import { resolveVersion } from "../inputs/version.js";
import { refresh } from "../refresh.js";
import { type Arguments, type CheckedCluster, type ClusterState, withProblems } from "../state.js";
import { requireFreeName } from "./stateless.js";
import type { StoredCluster } from "./store.js";

export interface Plan {
  readonly name: string;
  readonly action: "create" | "replace" | "update" | "none";
  readonly version: string;
  /** One for each thing that changes. They hold no secret. */
  readonly lines: readonly string[];
}

export interface CheckedPlan extends Plan {
  /** For `update` and `none`. */
  readonly change?: { readonly state: ClusterState; readonly checked: CheckedCluster };
  /** For `create`: it goes on with what an earlier try has made. */
  readonly resumes?: boolean;
}

const LONGEST_VALUE = 120;
/** Other programs' settings may hold a secret anywhere, and a file has no way to mark one. */
const FREE_FORM = /^(runtimeOptions\.config|kubeadmConfigPatches|componentPatches|nodeDefaults)$/;

function nodeLines(list: "controlPlanes" | "workers", before: ClusterSpec, after: ClusterSpec): string[] {
  const named = (spec: ClusterSpec, name: string): object | undefined => spec[list].find((node) => node.name === name);
  return [...new Set([...before[list], ...after[list]].map(({ name }) => name))].flatMap((name) => {
    const [old, now] = [named(before, name), named(after, name)];
    if (!old || !now) return `${now ? "+" : "-"} ${list}: ${name}`;
    const keys = Object.keys({ ...old, ...now }).filter(
      (key) => !isDeepStrictEqual(valueAt(old, [key]), valueAt(now, [key])),
    );
    return keys.length > 0 ? `~ ${list}: ${name} (${keys.join(", ")})` : [];
  });
}

function valueLines({ name, path }: Property, before: Arguments, after: Arguments): string[] {
  const [old, now] = [valueAt(before, path), valueAt(after, path)];
  const only = (value: unknown): Arguments => path.reduceRight((inner, key) => ({ [key]: inner }), value) as Arguments;
  if (FREE_FORM.test(name) || [old, now].some((value) => secretValuesIn(only(value)).length > 0)) return [`~ ${name}`];
  const shown = (value: unknown): string => {
    const text = JSON.stringify(value ?? undefined) ?? "(default)";
    return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
  };
  const [had, has] = [old ?? [], now ?? []];
  if (!Array.isArray(had) || !Array.isArray(has)) return [`~ ${name}: ${shown(old)} → ${shown(now)}`];
  const notIn = (items: unknown[], others: unknown[], sign: string): string[] =>
    items.flatMap((item) =>
      others.some((other) => isDeepStrictEqual(item, other)) ? [] : `${sign} ${name}: ${shown(item)}`,
    );
  const lines = [...notIn(had, has, "-"), ...notIn(has, had, "+")];
  return lines.length > 0 ? lines : [`~ ${name}`];
}

function editLines(before: Arguments, after: Arguments): string[] {
  return changedProperties(clusterSchema, before, after).flatMap((property) =>
    property.name === "controlPlanes" || property.name === "workers"
      ? nodeLines(property.name, parse(clusterSchema, before), parse(clusterSchema, after))
      : valueLines(property, before, after),
  );
}

/** The arguments whose edit only a new cluster can follow. */
function replacedFor(stored: StoredCluster, args: Arguments, version: string, operation: Operation): string[] {
  const names = identityChanges(stored.identity, args, operation.projectDirectory).map(({ name }) => name);
  return [...names, ...(versionChangeProblem(stored.version, version) ? ["kubernetesVersion"] : [])];
}

/** The state, with what has to be repaired. `isEdited` tells that the files and machines that it names may be gone. */
async function refreshed(state: ClusterState, isEdited: boolean, operation: Operation): Promise<ClusterState> {
  // The plan has what a refresh would warn of.
  const quiet = { ...operation, warn: () => undefined };
  return refresh(state, quiet).catch((error: unknown) => {
    if (!isEdited || operation.signal.aborted) throw error;
    operation.warn(messageOf(error));
    return withProblems(state, ["it could not be inspected with its former arguments"], quiet);
  });
}

export async function planOf(
  name: string,
  args: Arguments,
  defaults: Arguments | undefined,
  stored: StoredCluster | undefined,
  operation: Operation,
): Promise<CheckedPlan> {
  const version = await resolveVersion(args, operation, stored);
  const inputs = { args, version, defaultName: name };
  await checkIdentity(inputs, operation, { previous: stored?.state?.args });
  async function anew(action: "create" | "replace", reasons: string[] = []): Promise<CheckedPlan> {
    // What only a new cluster reads has to be there before the old one goes.
    if (action === "replace") await checkIdentity(inputs, operation, { isReplacement: true });
    await check({ args, version }, { ...operation, warn: () => undefined });
    const given = editLines({ ...defaults, name }, args);
    return {
      name,
      action,
      version,
      lines: [...reasons, ...given.map((line) => line.replace(/^~/, "+").replace("(default) → ", ""))],
    };
  }
  if (!stored) await requireFreeName(name, operation);
  if (!stored) return anew("create");

  const { identity } = stored;
  const replaces = replacedFor(stored, args, version, operation);
  const isGone = await isLost(identity, operation);
  if (!stored.state) {
    // The identity has the keys of the snapshot that it was made for.
    const resumes = !isGone && replaces.length === 0 && stored.args.restoreFrom === args.restoreFrom;
    return { ...(await anew("create")), resumes };
  }
  if (isGone) return anew("replace", ["! nothing is left of it"]);
  if (replaces.length > 0) {
    if (parse(clusterSchema, args).allowDataLoss)
      return anew("replace", [`! ${replaces.join(", ")} cannot change in place`]);
    const advice = `Undo the edit, or run \`localcluster delete ${name}\` first to get a new, empty cluster.`;
    throw new InputError(replaces.map((each) => `${each}: cannot change to this in place. ${advice}`));
  }

  const { projectDirectory } = stored;
  const edits = editLines(stored.args, args);
  const isEdited = edits.length > 0 || projectDirectory !== operation.projectDirectory;
  const state = await refreshed(stored.state, isEdited, { ...operation, projectDirectory });
  const checked = await check({ args, identity, version }, operation, state);
  const { edited, reasons } = await diff(state, checked, operation);
  const lines = [
    ...(edited && edits.length === 0 ? ["~ the content of an image, a file or an addon"] : edits),
    ...reasons.map((reason) => `! ${reason}`),
  ];
  return { name, version, lines, action: lines.length > 0 ? "update" : "none", change: { state, checked } };
}
