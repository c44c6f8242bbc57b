import { Resolver } from "node:dns/promises";
import { expect } from "chai";
import { withoutWildcards } from "../../provider/agent/search-domains.js";
import { serveDns } from "../support/dns-server.js";

describe("the search domains of pods", () => {
  const ANSWERS = { wild: "192.0.2.66", empty: "empty", away: "silence" };
  const ALL = ["wild", "plain", "empty", "away"];
  const resolver = new Resolver({ timeout: 500, tries: 2 });
  let dns;
  before(async () => {
    dns = await serveDns((name) => ANSWERS[name.split(".").at(-1)]);
    resolver.setServers([dns.server]);
  });
  after(() => dns.close());

  it("are those that deny a made-up name", async () => {
    expect(await withoutWildcards(resolver, ALL, [])).to.deep.equal(["plain"]);
  });

  it("lose one that gains a wildcard, and keep one that only stops answering", async () => {
    expect(await withoutWildcards(resolver, ALL, ALL)).to.deep.equal(["plain", "away"]);
  });
});
