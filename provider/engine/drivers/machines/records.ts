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

/** The files in a machine's state folder, merged. Their keys are stored: add to them, never rename. */
export interface MachineRecords {
  readonly claim?: Claim;
  /** It has been given our scripts. */
  readonly isWhole?: boolean;
  readonly stopped?: boolean;
  readonly backends?: readonly Backend[];
  /** Encrypted entries. */
  readonly inventory: readonly string[];
}

export async function readRecords(host: Host, signal: AbortSignal): Promise<MachineRecords> {
  const { stdout } = await host.run(["grep", "--recursive", "--no-filename", "--no-messages", "}$", PATHS.machine], {
    signal,
  });
  const records = stdout.split("\n").flatMap((line) => (line ? (JSON.parse(line) as { sealed?: string }) : []));
  return Object.assign({}, ...records, { inventory: records.flatMap(({ sealed }) => sealed ?? []) });
}

export const writeMachineRecord = (host: Host, name: string, record: object, signal: AbortSignal): Promise<void> =>
  writeFiles(host, [{ path: `${PATHS.machine}/${name}`, content: `${JSON.stringify(record)}\n`, mode: 0o600 }], signal);
