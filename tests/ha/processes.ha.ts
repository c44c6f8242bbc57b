import { labObstacle } from "../lab/build.js";
import { skip } from "../support/programs.js";
import { processRig } from "./rig/rig.js";
import { haScenarios } from "./scenarios.js";

describe("several control planes, as plain processes", function () {
  this.timeout(900_000);
  haScenarios((context) => {
    const obstacle = labObstacle();
    if (obstacle && process.env.CI) throw new Error(`The rig cannot run, and CI skips nothing: ${obstacle}.`);
    return obstacle ? skip(context, `the rig cannot run here: ${obstacle}`) : processRig();
  });
});
