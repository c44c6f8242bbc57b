import { PermanentError } from "../../base/errors.js";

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
