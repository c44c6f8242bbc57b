const { reporters } = require("mocha");
const { formatTotals } = require("./totals.cjs");

/** Mocha's usual report, closed by one line of totals. */
module.exports = class extends reporters.Spec {
  epilogue() {
    super.epilogue();
    const { passes, failures, pending } = this.stats;
    console.log(formatTotals({ passed: passes, failed: failures, skipped: pending }));
  }
};
