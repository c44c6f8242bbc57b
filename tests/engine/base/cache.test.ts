import { homedir } from "node:os";
import { join } from "node:path";
import { expect } from "chai";
import { cacheDirectory } from "../../../provider/engine/base/cache.js";

describe("the cache folder", () => {
  const { platform } = process;
  const pretend = (value: string) => Object.defineProperty(process, "platform", { value });
  afterEach(() => pretend(platform));

  const usual = { linux: join(homedir(), ".cache"), darwin: join(homedir(), "Library", "Caches"), win32: "/local" };
  for (const [name, parent] of Object.entries(usual)) {
    it(`is where release 0.1 put it on ${name}`, () => {
      pretend(name);
      const env = { LOCALAPPDATA: "/local" };
      expect(cacheDirectory(env)).to.equal(join(parent, "pulumi-localcluster"));
      expect(cacheDirectory({ ...env, XDG_CACHE_HOME: "/xdg" })).to.equal(join("/xdg", "pulumi-localcluster"));
      expect(cacheDirectory({ ...env, XDG_CACHE_HOME: "/xdg", LOCALCLUSTER_CACHE: "/own" })).to.equal("/own");
    });
  }
});
