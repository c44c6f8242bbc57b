// Gives LoadBalancer Services addresses, and holds them on a node. kube-proxy does the rest.
import { isDeepStrictEqual } from "node:util";
import { chooseAddresses, type EndpointSlice, holderOf, isOurs } from "./address-choice.js";
import { send } from "./api.js";
import { type Credentials, LOAD_BALANCER } from "./contract.js";
import { balancedAddressesOf, type Named, type NodeObject, readyNodes, type Service } from "./objects.js";
import { ADDON_RETRY_MS, Watched, whenever } from "./watch.js";

export interface Balancer {
  readonly credentials: Credentials;
  readonly nodeName: string;
  readonly nodes: Watched<NodeObject>;
  readonly pool: readonly string[];
  /** Makes these the addresses that this node answers for. */
  hold(addresses: readonly string[]): void;
}

/** The server-side apply that sets a Service's addresses. With none, it takes ours away. */
export function statusApplication(
  { metadata: { name, namespace } }: Named,
  addresses: readonly string[],
): { path: string; body: object; contentType: string } {
  const status = addresses.length > 0 ? { loadBalancer: { ingress: addresses.map((ip) => ({ ip })) } } : {};
  return {
    path: `/api/v1/namespaces/${namespace}/services/${name}/status?fieldManager=${LOAD_BALANCER}&force=true`,
    body: { apiVersion: "v1", kind: "Service", metadata: { name, namespace }, status },
    contentType: "application/apply-patch+yaml",
  };
}

export async function balance(balancer: Balancer, signal: AbortSignal): Promise<void> {
  const { credentials, nodeName, nodes, pool, hold } = balancer;
  const services = new Watched<Service>(credentials, "/api/v1/services", signal, ADDON_RETRY_MS);
  const slices = new Watched<EndpointSlice>(
    credentials,
    "/apis/discovery.k8s.io/v1/endpointslices",
    signal,
    ADDON_RETRY_MS,
  );
  await whenever([nodes, services, slices], signal, async () => {
    const ready = readyNodes(nodes.all).map(({ metadata }) => metadata.name);
    const here = services.all.filter((service) => isOurs(service) && holderOf(service, ready, slices.all) === nodeName);
    hold(here.flatMap(balancedAddressesOf).filter((address) => pool.includes(address)));
    if (ready[0] !== nodeName) return;
    for (const [service, addresses] of chooseAddresses(services.all, pool)) {
      if (isDeepStrictEqual(addresses, balancedAddressesOf(service))) continue;
      await send(credentials, { method: "PATCH", ...statusApplication(service, addresses), tolerated: [404] }, signal);
    }
  });
}
