// Our lines in a Corefile that the user may edit too. Each ends in a marker comment, and all else stays as it is.
import { isIP } from "node:net";
import { MACHINE_NAME } from "../spec/drivers.js";
import { HOST_GATEWAY, type HostEntry } from "../spec/extra-hosts.js";

export interface CorefileSettings {
  readonly logsQueries: boolean;
  /** The address of the machine that runs Docker or Podman. */
  readonly machine?: string;
  readonly extraHosts?: readonly HostEntry[];
}

const MARKER = "# pulumi-localcluster";
const OPENS_ROOT = /^\s*(dns:\/\/)?\.(:53)?\s*\{/;

const codeIn = (line: string): string => line.replace(/(^|\s)#.*/, "");
const wordsIn = (line: string): string[] => codeIn(line).trim().split(/\s+/);
const isEntry = (line: string): boolean => isIP(wordsIn(line)[0] ?? "") !== 0;
const depthChange = (line: string): number =>
  wordsIn(line).filter((word) => word === "{").length - wordsIn(line).filter((word) => word === "}").length;

/** Where a plugin stands in the block that opens at `start`, and where that block ends. */
function find(lines: readonly string[], start: number, plugin: string): { at?: number; end: number } {
  let [depth, at, end] = [1, undefined as number | undefined, start + 1];
  for (; end < lines.length && depth > 0; end++) {
    if (depth === 1 && wordsIn(lines[end] ?? "")[0] === plugin) at ??= end;
    depth += depthChange(lines[end] ?? "");
  }
  return { at, end };
}

/** Our lines go. If the user has put entries in our block, or we have opened one on their line, the block stays. */
function withoutOurs(lines: readonly string[]): string[] {
  const opening = lines.findIndex((line) => line.trim() === `hosts { ${MARKER}`);
  const block = opening < 0 ? [] : lines.slice(opening, find(lines, opening, "").end);
  const isShared = block.some((line) => !line.endsWith(MARKER) && line.trim() !== "");
  const keeps = (line: string, index: number): boolean =>
    isShared && index >= opening && index < opening + block.length && !isEntry(line);
  return lines.flatMap((line, index) => {
    if (!line.endsWith(MARKER)) return line;
    return keeps(line, index) ? line.slice(0, -MARKER.length).trimEnd() : [];
  });
}

/** CoreDNS takes one `hosts` in a block, so the entries join one that is there. The user's own for a name wins. */
function addHosts(lines: string[], root: number, hosts: readonly HostEntry[]): void {
  const { at, end } = find(lines, root, "hosts");
  const taken = new Set(lines.slice(root, end).filter(isEntry).flatMap(wordsIn));
  const entries = hosts
    .filter(({ name }) => !taken.has(name))
    .map(({ address, name }) => `        ${address} ${name} ${MARKER}`);
  if (entries.length === 0) return;
  if (at === undefined) {
    lines.splice(root + 1, 0, `    hosts { ${MARKER}`, ...entries, `        fallthrough ${MARKER}`, `    } ${MARKER}`);
  } else if (depthChange(lines[at] ?? "") > 0) {
    lines.splice(at + 1, 0, ...entries);
  } else {
    const line = lines[at] ?? "";
    const [head = "", inner = ""] = codeIn(line).split(/ \{|\}\s*$/);
    const opening = `${head.trimEnd()} {${line.slice(codeIn(line).length)}`;
    lines.splice(at, 1, opening, ...entries, ...(inner.trim() ? [`        ${inner.trim()}`] : []), "    }");
  }
}

/** The Corefile as it should be. One that is already so comes back unchanged. */
export function editCorefile(corefile: string, { logsQueries, machine, extraHosts = [] }: CorefileSettings): string {
  const given = corefile.split(/\r?\n/);
  const lines = withoutOurs(given);
  const root = lines.findIndex((line) => OPENS_ROOT.test(line));
  const hosts = [{ name: MACHINE_NAME, address: HOST_GATEWAY }, ...extraHosts]
    .map(({ name, address }) => ({ name, address: address === HOST_GATEWAY ? (machine ?? "") : address }))
    .filter(({ address }) => address);
  if (root >= 0) addHosts(lines, root, hosts);
  if (root >= 0 && logsQueries) lines.splice(root + 1, 0, `    log ${MARKER}`);
  // The user may have moved our lines, or changed their indentation.
  const normalised = (all: string[]): string => `${all.map((line) => line.trim()).sort()}`;
  return normalised(lines) === normalised(given) ? corefile : lines.join("\n");
}
