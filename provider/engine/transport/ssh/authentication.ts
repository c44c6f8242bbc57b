import type { AnyAuthMethod } from "ssh2";
import type { Credential } from "./credentials.js";
import type { Hop } from "./route.js";
import { SshError } from "./ssh-error.js";

/** Offers each credential once, when the server takes its kind. A server may ask for several in turn. */
export class Authentication {
  readonly #tried: Credential[] = [];
  #methods: readonly string[] = [];

  constructor(
    private readonly hop: Hop,
    private readonly credentials: readonly Credential[],
  ) {}

  /** `methods` is null until the server has named them, which it does when it is offered nothing. */
  next(methods: readonly string[] | null): AnyAuthMethod | false {
    if (methods === null) return { type: "none", username: this.hop.user };
    this.#methods = methods;
    const credential = this.credentials.find((each) => methods.includes(each.method) && !this.#tried.includes(each));
    if (!credential) return false;
    this.#tried.push(credential);
    return credential.prepare() ?? this.next(methods);
  }

  failure(reason?: string): SshError {
    const { property, title, user, access } = this.hop;
    const given = (["privateKey", "agentSocketPath", "password"] as const).find((key) => access[key]);
    const tried = [...new Set(this.#tried.map((each) => each.title))].join(", ") || "nothing";
    return new SshError(
      "credentials",
      `${property}.${given ?? "privateKey"}: ${title} did not let "${user}" in${reason ? ` (${reason})` : ""}. ` +
        `It takes: ${this.#methods.join(", ")}. Tried: ${tried}. ` +
        `Check ${property}.user, and give a ${property}.privateKey or ${property}.password that it accepts.`,
    );
  }
}
