// How a static pod is doing, as far as its node can tell with no API server.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "./commands.js";

const POD_LOGS = "/var/log/pods";
const LISTENING = "0A";
const LINES_SHOWN = 8;

/** Tells a server from the one that had its port before. Empty when nothing listens. */
export function listenerAt(url: string): string {
  const port = `:${Number(new URL(url).port).toString(16).toUpperCase().padStart(4, "0")}`;
  return ["/proc/net/tcp", "/proc/net/tcp6"]
    .flatMap((table) => (existsSync(table) ? readFileSync(table, "utf8").split("\n") : []))
    .map((row) => row.trim().split(/\s+/))
    .flatMap(([, local, , state, , , , , , inode]) => (local?.endsWith(port) && state === LISTENING ? [inode] : []))
    .join();
}

const namesIn = (directory: string): string[] => {
  try {
    return readdirSync(directory).map((name) => join(directory, name));
  } catch (error) {
    // The kubelet may remove these folders at any time.
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return [];
    throw error;
  }
};

/** One for each manifest that it has had. Its name ends in the pod's UID. */
const logFoldersOf = (name: string, node: string): string[] =>
  namesIn(POD_LOGS).filter((pod) => pod.startsWith(`${POD_LOGS}/kube-system_${name}-${node}_`));

/** Removing these is nearly the last that a kubelet does for a pod. Their parents depend on the cgroup driver and version. */
export function cgroupsOf(names: readonly string[], node: string): string[] {
  const uids = names.flatMap((name) => logFoldersOf(name, node)).map((folder) => folder.replace(/.*_/, ""));
  const tests = uids.flatMap((uid) => ["-o", "-name", `*pod${uid}*`]);
  const argv = ["/sys/fs/cgroup", "-maxdepth", "5", "-type", "d", "(", "-false", ...tests, ")", "-prune", "-print"];
  return attempt("find", argv).stdout.split("\n").filter(Boolean);
}

/** The kubelet starts a new file each time that it starts a container. */
export const logsOf = (name: string, node: string): string[] =>
  logFoldersOf(name, node)
    .flatMap(namesIn)
    .flatMap(namesIn)
    .filter((file) => file.endsWith(".log"));

/** A program that refuses a flag may print its whole usage, with the reason above or below. */
export function lastErrorsIn(log: string): string {
  const content = existsSync(log) ? readFileSync(log, "utf8") : "";
  const lines = content.split("\n").map((line) => line.replace(/^\S+ std(out|err) [FP] /, "").slice(0, 500));
  const errors = lines.filter((line) =>
    /^(error|panic|flag provided|invalid value|[EF]\d{4} )|"level":"(fatal|panic|error)"|"error":/i.test(line),
  );
  return (errors.length > 0 ? errors : lines.filter(Boolean)).slice(-LINES_SHOWN).join("\n");
}
