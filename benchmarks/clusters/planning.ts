import { plan } from "../../provider/engine/cluster/plan.js";
import { Run } from "../../tests/engine/cluster/run.js";

const REPEATS = 20;

/** To plan the creation of that many nodes, and to find that they need nothing more. It is past what a program may ask for. */
export async function planningMilliseconds(count: number): Promise<number> {
  const run = new Run();
  const small = run.desired({ workers: 1 });
  const [first, worker] = small.nodes;
  const workers = Array.from({ length: count - 1 }, (_, index) => ({ ...worker, name: `worker-${index}` }));
  const desired = { ...small, nodes: [first, ...workers] };
  const before = run.facts(desired);
  await run.up(desired);
  const after = run.facts(desired);
  const start = performance.now();
  for (let time = 0; time < REPEATS; time++) {
    if (plan(before).length < count || plan(after).length > 0) throw new Error("The plans are not those expected.");
  }
  return (performance.now() - start) / REPEATS;
}
