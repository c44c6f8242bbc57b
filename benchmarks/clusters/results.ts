// The samples of one run, and the ratios of their medians.
import { median } from "../median.js";

/** Each is a measure, what it is set against, and the most that their ratio may be. */
const COMPARISONS: [ours: string, theirs: string, target: number][] = [
  ["one node, s", "kind: one node, s", 0.5],
  ["three nodes, s", "kind: three nodes, s", 0.5],
  ["a second worker, s", "kind: made again with it, s", 0.3],
  ["from stopped, s", "one node, s", 0.7],
  ["disk of a worker, MB", "kind: disk of a worker, MB", 0.25],
  ["idle memory, MB", "kind: idle memory, MB", 1.15],
  ["idle CPU, cores", "kind: idle CPU, cores", 1.15],
  ["preview, s", "empty stack: preview, s", 1.3],
  ["destroy less an empty stack's, s", "kind: delete, s", 1],
  ["planning 1,000 nodes, ms", "planning 100 nodes, ms", 12],
];

const rounded = (value: number): number => Number(value.toPrecision(3));

export class Results {
  readonly #samples = new Map<string, number[]>();

  add(measure: string, value: number): void {
    this.#samples.set(measure, [...(this.#samples.get(measure) ?? []), rounded(value)]);
    console.error(`${measure}: ${rounded(value)}`);
  }

  get measures(): Record<string, { median: number; least: number; most: number; samples: number[] }> {
    const summaries = [...this.#samples].map(([measure, samples]) => [
      measure,
      { median: rounded(median(samples)), least: Math.min(...samples), most: Math.max(...samples), samples },
    ]);
    return Object.fromEntries(summaries);
  }

  get ratios(): { ours: string; theirs: string; ratio: number; target: number }[] {
    return COMPARISONS.flatMap(([ours, theirs, target]) => {
      const [a, b] = [this.#samples.get(ours), this.#samples.get(theirs)];
      return a && b ? { ours, theirs, ratio: rounded(median(a) / median(b)), target } : [];
    });
  }
}
