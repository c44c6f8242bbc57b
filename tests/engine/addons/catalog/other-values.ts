const common = { image: "registry.example.com/mine:v1", extraArgs: ["--v=2"] };

/** For every value of every addon, a setting other than its default. */
export const OTHER_VALUES: Record<string, Record<string, unknown>> = {
  dashboard: { ...common, role: "cluster-admin", host: "dashboard.localhost" },
  gpu: { ...common, requireDriver: true, runtimeClassName: "nvidia" },
  ingress: {
    ...common,
    hostPorts: false,
    defaultClass: false,
    gatewayApi: "none",
    statusAddress: "service",
    accessLog: true,
  },
  "metrics-server": { ...common, resolutionSeconds: 60, verifyKubelets: true },
  "network-policy": { ...common, failOpen: false, nri: true },
  "node-problem-detector": common,
};
