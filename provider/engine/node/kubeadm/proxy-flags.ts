// kube-proxy ignores most of its flags once it has a configuration file, and kubeadm gives it one.

import { InputError } from "../../base/errors.js";
import { type Fields, mergeFields } from "../../spec/documents.js";
import type { Flags } from "../../spec/flags.js";

const LOGGING = ["v", "vmodule", "logging-format", "log-flush-frequency"];

const asText = (value: string): unknown => value;
const asList = (value: string): unknown => value.split(",");
const asFlag = (value: string): unknown => ({ true: true, false: false })[value] ?? value;
const asNumber = (value: string): unknown => (/^\d+$/.test(value) ? Number(value) : value);

const FIELDS: Record<string, readonly [string, (value: string) => unknown]> = {
  "bind-address": ["bindAddress", asText],
  "healthz-bind-address": ["healthzBindAddress", asText],
  "metrics-bind-address": ["metricsBindAddress", asText],
  "nodeport-addresses": ["nodePortAddresses", asList],
  profiling: ["enableProfiling", asFlag],
  "kube-api-qps": ["clientConnection.qps", asNumber],
  "kube-api-burst": ["clientConnection.burst", asNumber],
  "masquerade-all": ["iptables.masqueradeAll", asFlag],
  "iptables-sync-period": ["iptables.syncPeriod", asText],
  "iptables-min-sync-period": ["iptables.minSyncPeriod", asText],
  "ipvs-scheduler": ["ipvs.scheduler", asText],
  "ipvs-strict-arp": ["ipvs.strictARP", asFlag],
  "conntrack-tcp-timeout-established": ["conntrack.tcpEstablishedTimeout", asText],
  "conntrack-tcp-timeout-close-wait": ["conntrack.tcpCloseWaitTimeout", asText],
};

/** Turns flags into the fields that stand for them, and keeps those that still work as flags. */
export function splitProxyFlags(given: Flags): { config: Fields; flags: Flags } {
  let config: Fields = {};
  for (const [name, values] of Object.entries(given).filter(([each]) => !LOGGING.includes(each))) {
    const [path, convert] = (Object.hasOwn(FIELDS, name) && FIELDS[name]) || [];
    if (!path || !convert) {
      const advice = "Set its field with a KubeProxyConfiguration in kubeadmConfigPatches.";
      throw new InputError([`extraArgs.kubeProxy.${name}: kube-proxy would ignore this flag. ${advice}`]);
    }
    config = mergeFields(
      config,
      path.split(".").reduceRight((inner, key) => ({ [key]: inner }), convert(values.join(","))) as Fields,
    );
  }
  return { config, flags: Object.fromEntries(Object.entries(given).filter(([name]) => LOGGING.includes(name))) };
}
