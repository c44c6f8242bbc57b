import { expect } from "chai";
import { vmArguments } from "../../../../provider/engine/drivers/qemu/arguments.js";
import { mountTable } from "../../../../provider/engine/drivers/qemu/shares.js";
import { mount, record } from "./samples.js";

function valuesOf(option, fields = {}, qemu = { architecture: "amd64", accelerator: "kvm" }) {
  const all = vmArguments(qemu, record(fields), 2222);
  return all.filter((_, index) => all[index - 1] === option);
}

describe("QEMU's arguments", () => {
  for (const [architecture, accelerator, machine, cpu] of [
    ["amd64", "kvm", "type=q35", "host"],
    ["amd64", "hvf", "type=q35", "host"],
    ["amd64", "tcg", "type=q35", "Nehalem"],
    ["arm64", "kvm", "type=virt,gic-version=max", "host"],
    ["arm64", "hvf", "type=virt,gic-version=max", "host"],
    ["arm64", "tcg", "type=virt,gic-version=max", "cortex-a72"],
  ]) {
    it(`suit ${architecture} with ${accelerator}`, () => {
      const firmware = architecture === "arm64" ? "/share/code.fd" : undefined;
      const qemu = { architecture, accelerator, firmware };
      expect(valuesOf("-machine", {}, qemu)).to.eql([`${machine},accel=${accelerator}`]);
      expect(valuesOf("-cpu", {}, qemu)).to.eql([cpu]);
      expect(valuesOf("-bios", {}, qemu)).to.eql(firmware ? [firmware] : []);
    });
  }

  it("give 2 CPUs and 2 GiB, or the limits rounded up", () => {
    const size = (limits) => [...valuesOf("-smp", { limits }), ...valuesOf("-m", { limits })];
    expect(size({})).to.eql(["cpus=2", "size=2048M"]);
    expect(size({ cpus: 0.5, memory: 1e9 })).to.eql(["cpus=1", "size=954M"]);
  });

  it("forward SSH from loopback, and the API only to the control plane", () => {
    const forwards = (role) => valuesOf("-netdev", { role })[0].match(/(?<=hostfwd=)[^,]+/g);
    expect(forwards("worker")).to.eql(["tcp:127.0.0.1:2222-:22"]);
    expect(forwards("control-plane")).to.eql(["tcp:127.0.0.1:2222-:22", "tcp:127.0.0.1:16443-:6443"]);
  });

  it("keep a comma in a path from starting a setting", () => {
    const [share] = valuesOf("-fsdev", { mounts: [mount("/a b,readonly=off", "/src", { readOnly: true })] });
    expect(share)
      .to.include(",path=/a b,,readonly=off,")
      .and.match(/[^,],readonly=on$/);
  });

  it("tag each share as the guest's table does", () => {
    const mounts = [mount("/same", "/a"), mount("/same", "/b")];
    const tags = `${valuesOf("-device", { mounts })}`.match(/(?<=mount_tag=)[^,]+/g);
    expect(new Set(tags).size).to.equal(2);
    expect(mountTable(mounts).match(/^\S+/gm)).to.eql(tags);
  });
});
