// The planner's rounds, on the model.

import { desiredCluster } from "../../../provider/engine/cluster/desired-state.js";
import { plan } from "../../../provider/engine/cluster/plan.js";
import { nameOf } from "../../../provider/engine/cluster/step.js";
import { clusterSchema } from "../../../provider/engine/spec/cluster.js";
import { parse } from "../../../provider/engine/spec/validate.js";
import { sampleIdentity } from "../../support/identity.js";
import { CLUSTER_ID, Model, VERSION } from "./model.js";

const MOST_ROUNDS = 60;
const IDENTITY = sampleIdentity({ name: "k" });

const named = (letters: string) => [...letters].map((name) => ({ name }));
export const shape = (controlPlanes: string, workers = "", rest = {}) => ({
  controlPlanes: named(controlPlanes),
  workers: named(workers),
  ...rest,
});

export class Run {
  readonly model = new Model();
  established = false;
  images = [];
  hops = [];
  hostType = "container";
  /** Runs after every effect. */
  watch = () => undefined;
  /** A kill ends every step at once. A failure ends one, and the others that have begun go on to their end. */
  fault: "kill" | "failure" = "kill";
  wasCut = false;

  desired(args: object) {
    return desiredCluster(
      parse(clusterSchema, { addons: { "load-balancer": false }, ...args }),
      IDENTITY,
      this.established,
    );
  }

  facts(desired, touched = new Set<string>()) {
    return {
      observed: this.model.observe(),
      desired,
      touched,
      images: this.images,
      version: this.model.version,
      hops: this.hops,
      nodeFiles: this.model.nodeFiles,
      clusterId: CLUSTER_ID,
      needsNetwork: true,
      hostType: this.hostType,
    };
  }

  next(desired, touched = new Set<string>()) {
    return plan(this.facts(desired, touched));
  }

  /** Converges, or stops after `budget` effects. Steps that may run side by side are interleaved by `order`. */
  up(desired, budget = Number.POSITIVE_INFINITY, order = [0]) {
    const { model } = this;
    const [touched, taken] = [new Set<string>(), []];
    let effects = 0;
    this.wasCut = false;
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const steps = this.next(desired, touched);
      if (steps.length === 0) {
        this.established ||= !desired.hostsOnly;
        return taken;
      }
      taken.push(...steps.map(nameOf));
      const open = new Map(steps.map((step) => [step, model.perform(step)]));
      const begun = new Set();
      while (open.size > 0) {
        const ready = [...open].filter(([step]) => !step.after?.some((other) => open.has(other)));
        const [step, progress] = ready[order[++effects % order.length] % ready.length];
        if (effects > budget && !this.wasCut) {
          this.wasCut = true;
          for (const each of open.keys())
            if (each === step || this.fault === "kill" || !begun.has(each)) open.delete(each);
          continue;
        }
        begun.add(step);
        const hadQuorum =
          model.hasQuorum && [...model.hosts.values()].some((host) => host.memberId && host.record.version === VERSION);
        if (progress.next().done) open.delete(step);
        if (/^(start-host|recreate-host|restart-services|join|init)/.test(step.kind)) touched.add(step.host);
        this.watch();
        if (hadQuorum && !model.hasQuorum) throw new Error(`${nameOf(step)} broke the quorum`);
      }
      if (this.wasCut) return taken;
    }
    throw new Error(`no end after ${MOST_ROUNDS} rounds: ${taken.slice(-8)}`);
  }

  to(args: object) {
    return this.up(this.desired(args));
  }
}

export function running(args: object, version = VERSION) {
  const run = new Run();
  run.model.version = version;
  run.to(args);
  return run;
}
