interface HttpGet {
  readonly path: string;
  readonly port: string | number;
  readonly host?: string;
  readonly scheme?: "HTTPS";
}

export interface Probe {
  readonly httpGet: HttpGet;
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
  readonly hostPort?: number;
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

/** Quick to see a pod become ready, since `up` waits for that, and slow to give up on one, since laptops stall. */
export function probes(ready: HttpGet, alive: HttpGet = ready): { readinessProbe: Probe; livenessProbe: Probe } {
  return {
    readinessProbe: { httpGet: ready, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 5 },
    livenessProbe: { httpGet: alive, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 12 },
  };
}
