const { reporters } = require("mocha");
const { formatTotals } = require("./totals.cjs");

/** Mocha's usual report, closed by one line of totals. */
module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    // A run on real nodes takes long, and can be looked into while it lasts.
    runner.on("fail", (_, error) => console.log(`      ${String(error?.message).slice(0, 2000)}`));
  }

  epilogue() {
    super.epilogue();
    const { passes, failures, pending } = this.stats;
    console.log(formatTotals({ passed: passes, failed: failures, skipped: pending }));
  }
};
