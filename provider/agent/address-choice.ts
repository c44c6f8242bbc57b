// Which address each LoadBalancer Service gets, and which node answers for it. Every node works out the same.
import { balancedAddressesOf, isIpv6, type Named, oldestFirst, type Service } from "./objects.js";

export interface EndpointSlice extends Named {
  endpoints?: { nodeName?: string; conditions?: { ready?: boolean } }[] | null;
}

/** A Service with a class is another controller's. */
export const isOurs = ({ spec }: Service): boolean => spec.type === "LoadBalancer" && !spec.loadBalancerClass;

/** An address in use stays where it is. Requested addresses come next, and the others share what is left. */
export function chooseAddresses(services: readonly Service[], pool: readonly string[]): Map<Service, string[]> {
  const free = new Set(pool);
  const slots = oldestFirst(services.filter(isOurs)).flatMap((service) =>
    (service.spec.ipFamilies ?? ["IPv4"]).map((family) => {
      const fits = (address: string): boolean => isIpv6(address) === (family === "IPv6");
      const requested = [service.spec.loadBalancerIP ?? []].flat().find(fits);
      return { service, fits, requested, address: undefined as string | undefined };
    }),
  );
  const candidates: ((slot: (typeof slots)[number]) => readonly string[])[] = [
    ({ service, requested }) => balancedAddressesOf(service).filter((address) => address === (requested ?? address)),
    ({ requested }) => (requested ? [requested] : []),
    ({ requested }) => (requested ? [] : pool),
  ];
  for (const candidatesFor of candidates) {
    for (const slot of slots) {
      slot.address ??= candidatesFor(slot).find((address) => slot.fits(address) && free.delete(address));
    }
  }
  const chosen = new Map<Service, string[]>();
  for (const { service, address } of slots) chosen.set(service, [...(chosen.get(service) ?? []), address ?? []].flat());
  return chosen;
}

/** The first of the `ready` nodes that can pass the Service's traffic on. */
export function holderOf(
  { metadata, spec }: Service,
  ready: readonly string[],
  slices: readonly EndpointSlice[],
): string | undefined {
  if (spec.externalTrafficPolicy !== "Local") return ready[0];
  const withPods = slices
    .filter((slice) => slice.metadata.namespace === metadata.namespace)
    .filter((slice) => slice.metadata.labels?.["kubernetes.io/service-name"] === metadata.name)
    .flatMap(({ endpoints }) => endpoints ?? [])
    .flatMap(({ nodeName, conditions }) => (conditions?.ready === false ? [] : [nodeName]));
  return ready.find((name) => withPods.includes(name));
}
