import { management } from "../../engine/index.js";
import { printJson, printTable, type Terminal } from "../terminal.js";

export async function list(terminal: Terminal, { json }: { json?: boolean }): Promise<void> {
  const clusters = await management.list(terminal);
  if (json) return printJson(terminal, clusters);
  printTable(terminal, [
    ["NAME", "STATE", "NODES", "ENDPOINT"],
    ...clusters.map(({ name, state, nodes, endpoint }) => [name, state, `${nodes.length}`, endpoint]),
  ]);
}

export async function kubeconfig(
  terminal: Terminal,
  cluster: string | undefined,
  { merge, mergeInto: file }: { merge?: boolean; mergeInto?: string },
): Promise<void> {
  if (!merge && !file) return terminal.print((await management.getKubeconfig({ cluster }, terminal)).trimEnd());
  const { contextName, path } = await management.mergeKubeconfig({ cluster, file }, terminal);
  terminal.print(`The current context in ${path} is now "${contextName}".`);
}

export async function power(terminal: Terminal, request: management.PowerRequest): Promise<void> {
  const { name } = await management.setPower(request, terminal);
  terminal.print(`The cluster "${name}" is ${request.state}.`);
}

export async function shell(
  terminal: Terminal,
  command: string[],
  options: { cluster?: string; node?: string },
): Promise<void> {
  terminal.setExitCode(await management.runShell({ ...options, command }, terminal));
}

export function load(
  terminal: Terminal,
  images: string[],
  { cluster, node }: { cluster?: string; node?: string[] },
): Promise<void> {
  const onLoaded = (image: string, nodes: readonly string[]): void =>
    terminal.print(`${image}: ${nodes.length > 0 ? `loaded on ${nodes.join(", ")}` : "already loaded"}`);
  return management.loadImages({ cluster, nodes: node, images, onLoaded }, terminal);
}
