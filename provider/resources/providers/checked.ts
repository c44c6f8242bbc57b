// What this process has checked. One provider process serves a whole run, and Pulumi checks every resource that the
// program still has before it deletes any. So this tells a replacement from a destroy, and a preview from a refresh.
import { hasAny, type Props } from "../provider.js";

interface Check {
  /** As the resource's provider was last given them. */
  readonly inputs: Props;
  /** The stack had it before this run. Pulumi checks a replacement a second time, with no old inputs. */
  readonly existed: boolean;
}

const checks = new Map<unknown, Check>();

/** `serve` calls this before each provider's `check`. */
export function recordCheck(olds: Props, inputs: Props): void {
  const existed = hasAny(olds) || checkOf(inputs.__urn)?.existed === true;
  if (inputs.__urn) checks.set(inputs.__urn, { inputs, existed });
}

export const checkOf = (urn: unknown): Check | undefined => checks.get(urn);

/** Without a `check`, a `diff` is that of a refresh or of a dependent, and a `delete` is no replacement. */
export const wasChecked = ({ __urn }: Props): boolean => checks.has(__urn);
