import { PATHS } from "../../node/paths.js";
import type { Role } from "../../spec/node.js";
import { type Host, writeFiles } from "../../transport/host.js";
import type { Backend } from "../driver.js";

export interface Claim {
  readonly clusterId: string;
  readonly cluster: string;
  readonly name: string;
  readonly role: Role;
  readonly owner: string;
  readonly addresses: readonly [string, ...string[]];
  /** The interface that has them. */
  readonly link: string;
}

export interface MachineRecords {
  readonly claim?: Claim;
  /** It has our programs. */
  readonly isWhole?: boolean;
  readonly stopped?: boolean;
  readonly backends?: readonly Backend[];
  /** Sealed roster entries. */
  readonly roster: readonly string[];
}

export async function readRecords(host: Host, signal: AbortSignal): Promise<MachineRecords> {
  const { stdout } = await host.run(["grep", "--recursive", "--no-filename", "--no-messages", "}$", PATHS.machine], {
    signal,
  });
  const notes = stdout.split("\n").flatMap((line) => (line ? (JSON.parse(line) as { sealed?: string }) : []));
  return Object.assign({}, ...notes, { roster: notes.flatMap(({ sealed }) => sealed ?? []) });
}

export const writeMachineRecord = (host: Host, name: string, note: object, signal: AbortSignal): Promise<void> =>
  writeFiles(host, [{ path: `${PATHS.machine}/${name}`, content: `${JSON.stringify(note)}\n`, mode: 0o600 }], signal);
