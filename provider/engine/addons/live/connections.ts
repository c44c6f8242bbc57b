import type { Operation } from "../../base/operation.js";
import type { KubernetesClient } from "../../kubernetes/client.js";

/** To a cluster that has answered. */
export interface Connection {
  readonly client: KubernetesClient;
  readonly kubernetesVersion: string;
}

export interface ConnectingOperation extends Operation {
  /** Those that stay open for later sessions, by their kubeconfig entries. */
  readonly connections?: Map<string, Connection>;
}

/** The verbs that `task` calls with this operation connect and log in only once. */
export async function sharingConnections<T>(
  operation: Operation,
  task: (operation: Operation) => Promise<T>,
): Promise<T> {
  const connections = new Map<string, Connection>();
  const sharing: ConnectingOperation = { ...operation, connections };
  try {
    return await task(sharing);
  } finally {
    for (const { client } of connections.values()) client.close();
  }
}
