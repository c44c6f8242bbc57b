// What the verbs of `nodes` take and return.
import type { HostKeyPins } from "../../spec/machine.js";
import type { Role } from "../../spec/node.js";
import type { Arguments, ClusterInputs, LocalContents, Status } from "../state.js";

export interface NodeInputs {
  readonly args: Arguments;
  readonly cluster: ClusterInputs & { readonly hostKeys?: HostKeyPins };
  /** Any text. The node's name is made from it when the arguments give none. */
  readonly defaultName: string;
  /** Tells this node's host from another's. It is the same in every run of the caller. */
  readonly owner: string;
}

export interface CheckedNode extends NodeInputs, LocalContents {}

export interface NodeState extends CheckedNode, Status {
  /** Of its Node and of its host. */
  readonly name: string;
  readonly role: Role;
  readonly address?: string;
  readonly hostKeys?: HostKeyPins;
}
