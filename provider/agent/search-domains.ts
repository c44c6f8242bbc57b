// Chooses the node's search domains that pods get. A pod tries an outside name under each of them first.
import { randomUUID } from "node:crypto";
import { Resolver } from "node:dns/promises";
import { readFile, rename, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

/** A laptop moves between networks. The kubelet reads the file for each new pod. */
const AGAIN_MS = 60_000;

/** Whether the domain says that a made-up name does not exist. Nothing when it gives no answer. */
function deniesUnknownNames(resolver: Resolver, domain: string): Promise<boolean | undefined> {
  // An empty answer also does harm: musl ends its search at one.
  const byCode: Record<string, boolean> = { ENOTFOUND: true, ENODATA: false };
  return resolver.resolve4(`${randomUUID()}.com.${domain}`).then(
    () => false,
    ({ code }: NodeJS.ErrnoException) => byCode[code ?? ""],
  );
}

/** A domain that does not answer stays as it is in `kept`. */
export async function withoutWildcards(
  resolver: Resolver,
  domains: readonly string[],
  kept: readonly string[],
): Promise<string[]> {
  const answers = await Promise.all(domains.map((domain) => deniesUnknownNames(resolver, domain)));
  return domains.filter((domain, index) => answers[index] ?? kept.includes(domain));
}

/** Keeps the pods' resolv.conf up to date with the node's. It never returns. */
export async function followSearchDomains(podsFile: string, nameserver: string): Promise<never> {
  let kept: string[] = [];
  for (;;) {
    const resolver = new Resolver({ timeout: 2000, tries: 2 });
    const lines = (await readFile("/etc/resolv.conf", "utf8")).split("\n").map((line) => line.trim().split(/\s+/));
    kept = await withoutWildcards(resolver, lines.findLast(([word]) => word === "search")?.slice(1) ?? [], kept);
    await writeFile(
      `${podsFile}.new`,
      `nameserver ${nameserver}\n${kept.length > 0 ? `search ${kept.join(" ")}\n` : ""}`,
    );
    await rename(`${podsFile}.new`, podsFile);
    await sleep(AGAIN_MS);
  }
}
