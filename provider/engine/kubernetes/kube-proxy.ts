export const KUBE_PROXY = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy";
export const KUBE_PROXY_CONFIG = "/api/v1/namespaces/kube-system/configmaps/kube-proxy";

/** kube-proxy has no probe, so only time shows that it has taken its settings. */
const PROBATION_SECONDS = 5;

/** The strategic merge patch that restarts its pods with these flags, one node at a time. */
export const rolloutPatch = (mark: string, args: readonly string[]): object => ({
  spec: {
    minReadySeconds: PROBATION_SECONDS,
    template: {
      metadata: { annotations: { "pulumi-localcluster/settings": mark } },
      spec: { containers: [{ name: "kube-proxy", args }] },
    },
  },
});
