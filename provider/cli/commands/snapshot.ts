import { snapshots } from "../../engine/index.js";
import { megabytes, printJson, printTable, type Terminal } from "../terminal.js";

export async function save(
  terminal: Terminal,
  file: string | undefined,
  options: { cluster?: string; volumes?: boolean; beforeUpgrade?: boolean },
): Promise<void> {
  terminal.print((await snapshots.save({ ...options, file }, terminal)).file);
}

export async function restore(terminal: Terminal, file: string, { cluster }: { cluster?: string }): Promise<void> {
  const { name, takenAt } = await snapshots.restore({ cluster, file }, terminal);
  terminal.print(
    `Restored the cluster "${name}" to ${takenAt}. If your program has changed since then, run \`pulumi up --refresh\`.`,
  );
}

export async function list(terminal: Terminal, folder: string, { json }: { json?: boolean }): Promise<void> {
  const found = await snapshots.list(folder, terminal);
  if (json) return printJson(terminal, found);
  printTable(terminal, [
    ["FILE", "CLUSTER", "VERSION", "TAKEN", "VOLUMES", "MB"],
    ...found.map((each) => [
      each.file,
      each.cluster,
      each.kubernetesVersion,
      each.takenAt,
      each.volumes ? "yes" : "no",
      megabytes(each.bytes),
    ]),
  ]);
}
