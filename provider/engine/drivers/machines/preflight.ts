// Checks everything on every machine, before any is changed.
import { InputError, messageOf } from "../../base/errors.js";
import type { Operation } from "../../base/operation.js";
import { withDeadline } from "../../base/waiting.js";
import { program } from "../../node/paths.js";
import { readSurvey, runScript, type Survey } from "../../node/scripts.js";
import type { HostKeyPins } from "../../spec/machine.js";
import { keyOf, type Machine } from "../../spec/machine.js";
import type { Host } from "../../transport/host.js";
import { LocalHost } from "../../transport/local-host.js";
import { SshHost } from "../../transport/ssh/ssh-host.js";
import { type Claim, readRecords } from "./records.js";
import { type Demands, placeOf, problemsIn } from "./requirements.js";

const SURVEY_SECONDS = 120;

export interface Admitted extends Pick<Claim, "addresses" | "link"> {
  readonly machine: Machine;
  readonly survey: Survey;
  /** The name or address by which the user's machine reaches it. */
  readonly reachedAt: string;
}

export const connectTo = ({ name, ssh }: Machine, hostKeys: HostKeyPins, operation: Operation): Host =>
  ssh ? new SshHost(name, ssh, hostKeys, operation) : new LocalHost(name);

export const takenElsewhere = (machine: Machine, claim: Claim): Error =>
  new Error(
    `${machine.ssh ? "ssh" : "driver"}: ${keyOf(machine)} is ${claim.name}, in another cluster ("${claim.cluster}"). ` +
      `Destroy that, or if its stack is gone, run \`sudo ${program("leave")}\` on the machine.`,
  );

async function examine(machine: Machine, host: Host, demands: Demands, signal: AbortSignal): Promise<Admitted> {
  const { claim } = await readRecords(host, signal);
  if (claim) throw takenElsewhere(machine, claim);
  const devices = machine.disks.map(({ device }) => device);
  const survey = readSurvey(await runScript(host, "machine-admission/survey", devices, signal));
  const { hostName, isJumped } =
    host instanceof SshHost ? await host.location(signal) : { hostName: "127.0.0.1", isJumped: false };
  const problems = problemsIn(survey, machine, hostName, demands);
  const place = placeOf(survey, machine, hostName, demands);
  if (problems.length > 0 || !place) throw new InputError(problems);
  return { ...place, machine, survey, reachedAt: isJumped ? place.addresses[0] : hostName };
}

/** Throws one error with the problems of them all. */
export async function admit(
  candidates: readonly { machine: Machine; host: Host }[],
  demands: Demands,
  { signal }: Operation,
): Promise<Admitted[]> {
  const results = await Promise.allSettled(
    candidates.map(({ machine, host }) =>
      withDeadline(signal, SURVEY_SECONDS, `ssh: ${machine.name} did not answer in ${SURVEY_SECONDS} s.`, (limited) =>
        examine(machine, host, demands, limited),
      ),
    ),
  );
  signal.throwIfAborted();
  const admitted = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const twins = admitted.flatMap(({ machine, survey }, index) => {
    const other = admitted.slice(0, index).find((each) => `${each.survey.boot}` === `${survey.boot}`);
    return other ? `ssh: ${other.machine.name} and ${machine.name} are one machine. Give each node its own.` : [];
  });
  const problems = [
    ...results.flatMap((result) => (result.status === "rejected" ? messageOf(result.reason) : [])),
    ...twins,
  ];
  if (problems.length > 0) throw new InputError([...problems, "No machine was changed."]);
  return admitted;
}
