export interface Probe {
  readonly httpGet: { readonly path: string; readonly port: string; readonly scheme: "HTTP" | "HTTPS" };
  readonly periodSeconds: number;
  readonly timeoutSeconds: number;
  readonly failureThreshold: number;
}

export interface SecurityContext {
  readonly privileged?: boolean;
  readonly allowPrivilegeEscalation?: boolean;
  readonly readOnlyRootFilesystem?: boolean;
  readonly runAsNonRoot?: boolean;
  readonly runAsUser?: number;
  readonly runAsGroup?: number;
  readonly capabilities?: { readonly drop: readonly string[] };
  readonly seccompProfile?: { readonly type: "RuntimeDefault" };
}

export type Variable =
  | { readonly name: string; readonly value: string }
  | { readonly name: string; readonly valueFrom: { readonly fieldRef: { readonly fieldPath: string } } };

export interface Port {
  readonly name: string;
  readonly containerPort: number;
  readonly protocol: "TCP";
}

export interface Container {
  readonly image: string;
  readonly command: readonly string[];
  readonly args: readonly string[];
  readonly env?: readonly Variable[];
  readonly ports?: readonly Port[];
  readonly resources: { readonly requests: { readonly cpu: string; readonly memory: string } };
  readonly securityContext: SecurityContext;
  readonly readinessProbe?: Probe;
  readonly livenessProbe?: Probe;
}

export const NODE_NAME: Variable = { name: "NODE_NAME", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } };

export const port = (name: string, containerPort: number): Port => ({ name, containerPort, protocol: "TCP" });

/** Meets the `restricted` Pod Security Standard. */
export function unprivileged(runAsUser: number, runAsGroup: number = runAsUser): SecurityContext {
  return {
    runAsNonRoot: true,
    runAsUser,
    runAsGroup,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
}

interface Health {
  readonly port: string;
  readonly scheme?: "HTTP" | "HTTPS";
  readonly ready: string;
  readonly alive: string;
}

/** Quick to see a pod become ready, since `up` waits for that, and slow to give up on one, since laptops stall. */
export function probes({
  port,
  scheme = "HTTP",
  ready,
  alive,
}: Health): Pick<Container, "readinessProbe" | "livenessProbe"> {
  const probe = (path: string, periodSeconds: number, failureThreshold: number): Probe => ({
    httpGet: { path, port, scheme },
    periodSeconds,
    timeoutSeconds: 5,
    failureThreshold,
  });
  return { readinessProbe: probe(ready, 2, 5), livenessProbe: probe(alive, 10, 12) };
}
