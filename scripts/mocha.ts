import { spawn } from "node:child_process";
import { once } from "node:events";
import { formatTotals, readTotals } from "../tests/support/totals.cjs";
import { root } from "./run.js";

export const mocha = (args: string[]): string[] => [process.execPath, "node_modules/mocha/bin/mocha.js", ...args];

async function reportOf(args: string[], isShown: boolean): Promise<{ hasPassed: boolean; report: string }> {
  const [command = "", ...rest] = mocha(args);
  const child = spawn(command, rest, { cwd: root, stdio: ["ignore", "pipe", "inherit"] });
  let report = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    report += text;
    if (isShown) process.stdout.write(text);
  });
  const [code] = await once(child, "close");
  return { hasPassed: code === 0, report };
}

/** A run that ended before it gave its totals counts as one failure. */
function totalsOf(reports: string[]): string {
  const totals = reports.map((report) => readTotals(report) ?? { passed: 0, failed: 1, skipped: 0 });
  const sumOf = (outcome: "passed" | "failed" | "skipped"): number =>
    totals.reduce((sum, each) => sum + each[outcome], 0);
  return formatTotals({ passed: sumOf("passed"), failed: sumOf("failed"), skipped: sumOf("skipped") });
}

/** Runs Mocha several times at once, and returns an exit code. All reports but the first are held back to the end. */
export async function mochaSideBySide(...argsOfRuns: string[][]): Promise<number> {
  const runs = await Promise.all(argsOfRuns.map((args, index) => reportOf(args, index === 0)));
  const reports = runs.map(({ report }) => report);
  console.log(`${reports.slice(1).join("")}\nIn all:\n${totalsOf(reports)}`);
  return runs.every(({ hasPassed }) => hasPassed) ? 0 : 1;
}
