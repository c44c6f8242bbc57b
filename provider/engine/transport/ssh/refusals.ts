import type { Refusal } from "../root-command.js";
import type { Hop } from "./route.js";
import { SshError } from "./ssh-error.js";

/** Why a user who has logged in cannot run commands as root. */
export function refusalError({ title, user }: Hop, { reason, said }: Refusal): SshError {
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
