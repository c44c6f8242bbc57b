import { expect } from "chai";
import { askLab } from "../lab/control.js";
import { isInLab } from "../lab/layout.js";
import { skip } from "../support/programs.js";

// Each page that is read takes a mapping of its own on the host, which allows a process 65,530 by default.
const PAGES = 150_000;
const READ_PAGES = `
  my ($mmap, $readable, $anonymous, $kept) = (9, 1, 0x22, "written before");
  my $start = syscall($mmap, 0, ${PAGES} * 4096, $readable, $anonymous, -1, 0);
  my $zeros = grep { unpack("P1", pack("Q", $start + 4096 * $_)) eq chr(0) } 0 .. ${PAGES} - 1;
  print "$zeros, $kept"`;

describe("the lab's kernel", () => {
  it("runs a process that has more pages than the host will map, as an API server can", async function () {
    if (!isInLab()) skip(this, "only the lab's guests have that kernel");
    const output = await askLab("shell", `timeout --signal=KILL 60 perl -e '${READ_PAGES}'`);
    expect(output).to.equal(`${PAGES}, written before`);
  });
});
