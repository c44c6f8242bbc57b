import { PermanentError } from "../../base/errors.js";
import type { Refusal } from "../root-command.js";

export type SshErrorKind = "unreachable" | "refused" | "credentials" | "host-key" | "sudo" | "configuration";

/** The machine that an error is about. */
export interface Subject {
  /** Such as "worker (10.0.0.5)", or "the jump host bastion of worker". */
  readonly title: string;
  /** Where its inputs are: "ssh", or "ssh.proxy". */
  readonly property: string;
}

export class SshError extends PermanentError {
  constructor(
    readonly kind: SshErrorKind,
    message: string,
  ) {
    super(message);
  }
}

export const unreachable = ({ property, title }: Subject, why: string): SshError =>
  new SshError(
    "unreachable",
    `${property}.host: cannot reach ${title}: ${why}. Check the address, that the machine is on, and its firewall.`,
  );

export const refused = ({ property, title, port }: Subject & { port: number }, why: string): SshError =>
  new SshError(
    "refused",
    `${property}.port: ${title} refused the connection: ${why}. Check that sshd runs on port ${port}, and lets you in.`,
  );

/** Why a user who has logged in cannot run commands as root. */
export function refusalError({ title, user }: Subject & { user: string }, { reason, said }: Refusal): SshError {
  const who = `"${user}" on ${title}`;
  const quote = said ? ` (${said})` : "";
  const messages: Record<Refusal["reason"], string> = {
    "no sudo": `ssh.user: ${who} is not root, and there is no sudo. Install it, or log in as root.`,
    "password needed": `ssh.password: sudo asks ${who} for a password. Give it here, or allow NOPASSWD in sudoers.`,
    "wrong password": `ssh.password: sudo does not accept it for ${who}. Correct it, or allow NOPASSWD in sudoers.`,
    "not allowed": `ssh.user: sudo turns away ${who}${quote}. Allow every command in sudoers, with no requiretty, or log in as root.`,
    "no shell": `ssh.user: ${who} cannot run commands${quote}. Use an account with a shell, and no forced command.`,
  };
  return new SshError(reason === "no shell" ? "configuration" : "sudo", messages[reason]);
}
