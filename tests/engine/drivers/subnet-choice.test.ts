import { BlockList } from "node:net";
import { expect } from "chai";
import fc from "fast-check";
import { chooseSubnets } from "../../../provider/engine/drivers/subnet-choice.js";
import { networkingSchema } from "../../../provider/engine/spec/networking.js";

const choose = (networking: object, inUse: object) =>
  chooseSubnets(networkingSchema.parse(networking), { networks: [], routes: [], otherClusters: [], ...inUse });

function holdsStartOf(outer: string, inner: string) {
  const [address, prefix] = outer.split("/");
  const list = new BlockList();
  list.addSubnet(address, Number(prefix));
  return list.check(inner.split("/")[0]);
}

describe("choosing subnets", () => {
  it("keeps clear of the machine's routes and of each other", () => {
    const route = fc
      .tuple(fc.constantFrom(96, 97, 213, 214, 244, 245), fc.integer({ min: 8, max: 24 }))
      .map(([second, prefix]) => `10.${second}.0.0/${prefix}`);
    fc.assert(
      fc.property(fc.array(route, { maxLength: 6 }), (routes) => {
        const chosen = Object.values(choose({}, { routes })).flat();
        expect(chosen).to.have.length(3);
        for (const [index, subnet] of chosen.entries()) {
          const others = [...routes, ...chosen.slice(0, index)];
          expect(others.filter((other) => holdsStartOf(other, subnet) || holdsStartOf(subnet, other))).to.deep.equal(
            [],
          );
        }
      }),
    );
  });

  it("gives an IPv6 cluster an IPv4 node subnet too, for published ports", () => {
    const { nodeSubnet, podSubnet } = choose({ ipFamily: "ipv6" }, {});
    expect(nodeSubnet.map((subnet) => subnet.includes(":"))).to.deep.equal([false, true]);
    expect(podSubnet.map((subnet) => subnet.includes(":"))).to.deep.equal([true]);
  });

  it("names the engine's network that a given subnet overlaps", () => {
    const networks = [{ name: "bridge", subnet: "172.17.0.0/16" }];
    expect(() => choose({ nodeSubnet: "172.17.5.0/24" }, { networks })).to.throw(/^networking\.nodeSubnet: .*"bridge"/);
  });

  it("asks for a subnet when none is free", () => {
    expect(() => choose({}, { routes: ["0.0.0.0/0"] })).to.throw(/Set a free one/);
  });
});
