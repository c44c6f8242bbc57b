import { type App, type KubernetesObject, labelsOf, metadataOf } from "./object.js";

type ServiceType = "ClusterIP" | "LoadBalancer";

export interface ServicePort {
  /** Also the name of the container's port that it leads to. */
  readonly name: string;
  readonly port: number;
}

export function service(app: App, ports: readonly ServicePort[], type: ServiceType = "ClusterIP"): KubernetesObject {
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: metadataOf(app),
    spec: {
      type,
      selector: labelsOf(app),
      ports: ports.map((port) => ({ ...port, protocol: "TCP", targetPort: port.name })),
    },
  };
}
