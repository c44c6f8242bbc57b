import type { Forward } from "./contract.js";
import {
  addressesOf,
  balancedAddressesOf,
  fullName,
  isIpv6,
  type NodeObject,
  oldestFirst,
  readyNodes,
  type Service,
} from "./objects.js";
import type { Address } from "./relay.js";

/** Where a published port leads, the best first: to the Service that serves it, or else to that port on the nodes. */
export function targetsOf(forward: Forward, services: readonly Service[], nodes: readonly NodeObject[]): Address[] {
  const portOf = ({ spec }: Service): { nodePort?: number } | undefined =>
    spec.ports?.find(({ port, protocol }) => port === forward.port && protocol.toLowerCase() === forward.protocol);
  const chosen = [...new Set([...readyNodes(nodes), ...nodes])].filter(
    ({ metadata }) => (forward.node ?? metadata.name) === metadata.name,
  );
  const onNodes = (port: number, family?: string): Address[] =>
    chosen.flatMap((node) => {
      const host = addressesOf(node).find((address) => !family || isIpv6(address) === (family === "IPv6"));
      return host ? [{ host, port }] : [];
    });

  const isMeant = (service: Service): boolean =>
    forward.service ? fullName(service) === forward.service : !forward.node && service.spec.type === "LoadBalancer";
  const service = oldestFirst(services.filter(isMeant)).find(portOf);
  if (!service) return forward.service ? [] : onNodes(forward.port);

  const { nodePort } = portOf(service) ?? {};
  const throughNodes = nodePort ? onNodes(nodePort, service.spec.ipFamilies?.[0]) : [];
  const direct = forward.node ? [] : balancedAddressesOf(service).map((host) => ({ host, port: forward.port }));
  // With this policy a node that has no pod of the Service drops the traffic. The address is on one that has.
  return service.spec.externalTrafficPolicy === "Local" ? [...direct, ...throughNodes] : [...throughNodes, ...direct];
}
