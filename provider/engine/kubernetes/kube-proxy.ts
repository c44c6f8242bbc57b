export const KUBE_PROXY = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy";
export const KUBE_PROXY_CONFIG = "/api/v1/namespaces/kube-system/configmaps/kube-proxy";

/** kube-proxy has no probe, so only time shows that it has taken its settings. */
const MIN_READY_SECONDS = 5;

/** The strategic merge patch that restarts its pods with these flags, one node at a time. */
export const rolloutPatch = (hash: string, args: readonly string[]): object => ({
  spec: {
    minReadySeconds: MIN_READY_SECONDS,
    template: {
      metadata: { annotations: { "pulumi-localcluster/settings": hash } },
      spec: { containers: [{ name: "kube-proxy", args }] },
    },
  },
});
