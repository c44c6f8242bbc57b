// The line that closes a test report.
const TOTALS = /^(\d+) passed, (\d+) failed(?:, (\d+) skipped)?$/;

exports.formatTotals = ({ passed, failed, skipped }) =>
  `${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`;

/** The totals of a report, if it got as far as giving them. */
exports.readTotals = (report) => {
  const found = TOTALS.exec(report.trimEnd().split("\n").at(-1));
  return found ? { passed: Number(found[1]), failed: Number(found[2]), skipped: Number(found[3] ?? 0) } : undefined;
};
