// Learns a program's clusters from a preview. Its addons record their own downloads while that runs.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { type bundles, codeOf, type Operation, projectAround, UsageError, withDeadline } from "../engine/index.js";

type State = { inputs?: bundles.PreviewedCluster["args"] };

interface Preview {
  readonly steps?: { op: string; urn: string; oldState?: State; newState?: State }[];
  readonly diagnostics?: { severity: string; message: string }[];
}

const NO_PROGRAM = "or give --kubernetes-version to bundle a default cluster.";
const PREVIEW_SECONDS = 3600;
const STUCK = "`pulumi preview` did not end in an hour. Run it yourself to see what it is waiting for.";

async function preview(stack: string | undefined, { env, signal, projectDirectory: cwd }: Operation): Promise<Preview> {
  const args = ["preview", "--json", "--show-sames", "--non-interactive", "--color=never"];
  const child = spawn("pulumi", stack ? [...args, `--stack=${stack}`] : args, {
    cwd,
    signal,
    stdio: ["ignore", "pipe", "pipe"],
    // With this variable, Pulumi would print events in place of one summary.
    env: { ...env, PULUMI_ENABLE_STREAMING_JSON_PREVIEW: undefined },
  });
  const [out, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]).catch(
    (error: unknown) => {
      signal.throwIfAborted();
      throw codeOf(error) === "ENOENT"
        ? new Error(`The pulumi command was not found. Install Pulumi, ${NO_PROGRAM}`)
        : error;
    },
  );
  const summary = JSON.parse(/^\{$.*^\}/ms.exec(out)?.[0] ?? "{}") as Preview;
  if (code === 0 && summary.steps) return summary;
  const messages = (summary.diagnostics ?? []).flatMap(({ severity, message }) =>
    /err/.test(severity) ? message : [],
  );
  throw new Error(`\`pulumi preview\` failed:\n${[...messages, errors].join("").trim()}`);
}

export async function declaredClusters(
  stack: string | undefined,
  operation: Operation,
): Promise<bundles.PreviewedCluster[]> {
  operation.status("running `pulumi preview` to find the program's clusters and addons");
  const { steps = [] } = await withDeadline(operation.signal, PREVIEW_SECONDS, STUCK, (signal) =>
    preview(stack, { ...operation, signal }),
  );
  const desired = new Map(steps.flatMap((step) => (step.newState ? [[step.urn, step] as const] : [])));
  const type = "dynamic/localcluster:LocalCluster::";
  return [...desired].flatMap(([urn, { newState }]) => {
    if (!urn.includes(type)) return [];
    const companion = desired.get(urn.replace(type, "dynamic/localcluster:ClusterVersion::"));
    const [version, present] = [companion?.newState, companion?.oldState].map(
      (state) => state?.inputs?.version as string | undefined,
    );
    return { name: urn.slice(urn.indexOf(type) + type.length), args: newState?.inputs ?? {}, version, present };
  });
}

/** The program of the Pulumi project that `start` is in. */
export function findProgram(start: string, stack: string | undefined): bundles.BundleRequest["program"] {
  const directory = projectAround(start);
  if (!directory) throw new UsageError(`There is no Pulumi.yaml here. Run this in a Pulumi project, ${NO_PROGRAM}`);
  return { directory, preview: (operation) => declaredClusters(stack, operation) };
}
