import { readFileSync } from "node:fs";
import { expect } from "chai";
import { globSync } from "tinyglobby";
import { DRIVER_NAMES } from "../../../provider/engine/spec/drivers.js";

/** The drivers' folders, the lists of their code and their traits, and the argument's public type. */
const MAY_NAME = [
  "engine/drivers/*/**",
  "engine/drivers/index.ts",
  "engine/spec/drivers.ts",
  "resources/cluster-args.ts",
];

/** Text for the user may mention a driver, so only a string that is nothing but the name counts. */
const STRINGS = /\/\/.*|\/\*.*|^\s*\*.*|`[^`]*`|'[^']*'|"(?:[^"\\]|\\.)*"/g;

function namesDriver(line: string, file = "") {
  const names = DRIVER_NAMES.filter((name) => line.match(STRINGS)?.includes(`"${name}"`));
  return names.some((name) => {
    // These are also a container runtime, an argument, and a key of kubeadm's.
    if (name === "docker") return !/runtime/i.test(line + file);
    return ["ssh", "local"].includes(name) ? /driver\b|factoryOf|traitsOf/i.test(line) : true;
  });
}

describe("a driver's name", () => {
  it("is in no code outside its folder and the lists", () => {
    const found = globSync("**/*.ts", { cwd: "provider", ignore: MAY_NAME }).flatMap((file) =>
      readFileSync(`provider/${file}`, "utf8")
        .split("\n")
        .filter((line) => namesDriver(line, file))
        .map((line) => `${file}: ${line.trim()}`),
    );
    expect(found, "ask for a trait in spec/drivers.ts").to.deep.equal([]);
  });

  it("is told from the other uses of its word", () => {
    const naming = ['identity.driver === "ssh"', 'factoryOf("local")', 'kind ?? "docker"', '["qemu"].includes(name)'];
    const others = ['containerRuntime === "docker"', 'valueAt(args, ["ssh"])', '`Use the driver "qemu".`'];
    expect([...naming, ...others].filter((line) => namesDriver(line))).to.deep.equal(naming);
  });
});
