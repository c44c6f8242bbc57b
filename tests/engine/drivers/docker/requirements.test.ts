import { expect } from "chai";
import { engineFindings, machineFindings } from "../../../../provider/engine/drivers/docker/requirements.js";

describe("what `doctor` requires of an engine", () => {
  const results = (measures) =>
    [...engineFindings(measures), ...machineFindings(measures)].map(({ result }) => result).join();
  it("is checked for each measurement", () => {
    const good = {
      cgroupVersion: 2,
      limitsMemory: true,
      memory: 8e9,
      freeDisk: 5e10,
      inotifyInstances: 512,
      inotifyWatches: 1e6,
    };
    expect(results(good)).to.equal("ok,ok,ok,ok");
    expect(results({ ...good, cgroupVersion: 1, memory: 2e9, freeDisk: 5e9, inotifyInstances: 128 })).to.equal(
      "failed,warning,warning,warning",
    );
    expect(results({ ...good, limitsMemory: false, memory: 1e9, freeDisk: 1e9 })).to.equal("failed,failed,failed,ok");
  });
});
