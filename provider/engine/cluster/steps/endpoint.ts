// The way to the API.

import { PermanentError } from "../../base/errors.js";
import { waitFor, withDeadline } from "../../base/waiting.js";
import { withKubeletLog } from "../../node/kubeadm/kubelet.js";
import { traitsOf } from "../../spec/drivers.js";
import type { StepOf } from "../step.js";
import type { Context } from "./context.js";

const ANSWER_SECONDS = 10;
const FIREWALL_ADVICE =
  "\nIf you or a load balancer reach the API from another address than SSH does, add that to firewall.allowFrom.";

export async function configureEndpoint(
  { cluster: { driver }, operation }: Context,
  { backends }: StepOf<"configure-endpoint">,
): Promise<void> {
  const hosts = (await driver.hosts()).filter(({ name }) => backends.includes(name));
  await driver.endpoint?.configure(
    hosts.map(({ name, addresses }) => ({ name, address: addresses[0] })),
    operation,
  );
}

export async function awaitApi(context: Context): Promise<void> {
  const { cluster, api, signal } = context;
  await waitFor("the API", context, async (outer) => {
    await withDeadline(outer, ANSWER_SECONDS, "no answer", (limited) =>
      api.send("GET", "/readyz", { signal: limited }),
    );
    return undefined;
  }).catch(async (error: unknown) => {
    const host = (await cluster.driver.hosts()).find(({ role }) => role === "control-plane");
    if (!host) throw error;
    const advice = traitsOf(cluster.identity.driver).isRemote ? FIREWALL_ADVICE : "";
    const message = await withKubeletLog(error, cluster.driver.host(host.name), signal);
    throw new PermanentError(message + advice, { cause: error });
  });
}
