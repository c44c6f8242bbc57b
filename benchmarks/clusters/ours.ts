import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Span } from "../../provider/engine/base/trace.js";
import { LABELS } from "../../provider/engine/drivers/docker/owned.js";
import { KUBERNETES_VERSION } from "../../tests/support/programs.js";
import type { Stack } from "../../tests/support/stack.js";
import { type Contender, NAME } from "./contender.js";

export class Ours implements Omit<Contender, "create"> {
  readonly label = `${LABELS.cluster}=${NAME}`;
  readonly kubeconfig: string;

  constructor(readonly stack: Stack) {
    this.kubeconfig = join(stack.directory, "kubeconfig");
    stack.env.LOCALCLUSTER_TRACE = join(stack.directory, "trace");
  }

  /** Makes the cluster, or changes the one that is there. */
  up(more: object): Promise<string> {
    const args = { name: NAME, kubernetesVersion: KUBERNETES_VERSION, kubeconfigFile: this.kubeconfig, ...more };
    this.stack.program(`new LocalCluster("c", ${JSON.stringify(args)});`);
    this.stack.write("trace", "");
    return this.stack.up();
  }

  remove(): Promise<string> {
    return this.stack.destroy();
  }

  /** Of the last `up`. */
  spans(): Span[] {
    const lines = readFileSync(join(this.stack.directory, "trace"), "utf8").split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }
}
