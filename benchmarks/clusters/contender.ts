export const NAME = "benchmark";

/** A tool that makes clusters. It has one at a time. */
export interface Contender {
  readonly kubeconfig: string;
  /** Is on all of the cluster's containers. */
  readonly label: string;
  create(workers: number): Promise<unknown>;
  remove(): Promise<unknown>;
}
