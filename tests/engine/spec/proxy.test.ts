import { expect } from "chai";
import { UNKNOWN } from "../../../provider/engine/base/unknown.js";
import { bypasses, isOnLoopback } from "../../../provider/engine/sources/no-proxy.js";
import { section } from "../../../provider/engine/spec/properties.js";
import {
  maskedUrl,
  passwordsIn,
  proxyAuthorization,
  proxyInEnvironment,
  proxySchema,
  trustedCaCertificates,
} from "../../../provider/engine/spec/proxy.js";
import { validate } from "../../../provider/engine/spec/validate.js";

const read = (inputs: object) => validate(section({ proxy: proxySchema, trustedCaCertificates }), inputs);

describe("the proxy setting", () => {
  it("is one URL, an object, false or absent", () => {
    const both = { http: "http://corp:80", https: "http://corp:80", noProxy: [] };
    const given = ["Corp:80/", { https: "https://corp", http: "", noProxy: "b, .A b" }, "false", false, null];
    expect(given.map((proxy) => read({ proxy }).proxy)).to.deep.equal([
      both,
      { https: "https://corp", noProxy: [".a", "b"] },
      false,
      false,
      undefined,
    ]);
  });

  it("takes a password with or without escapes, and reads its own result alike", () => {
    for (const typed of ["p@ss/#ü:%", "p%40ss%2F%23%C3%BC%3A%25"]) {
      const { proxy } = read({ proxy: `me:${typed}@corp:3128` });
      expect(proxy.http).to.equal("http://me:p%40ss%2F%23%C3%BC%3A%25@corp:3128");
      expect(read({ proxy }).proxy).to.deep.equal(proxy);
      expect(passwordsIn(proxy)).to.deep.equal(["p%40ss%2F%23%C3%BC%3A%25", "p@ss/#ü:%"]);
      expect(proxyAuthorization(proxy.http)).to.equal(`Basic ${Buffer.from("me:p@ss/#ü:%").toString("base64")}`);
    }
  });

  it("is refused by name, and without its password", () => {
    for (const [proxy, start] of [
      ["socks5://me:hunter@corp", "proxy: must be the URL"],
      [{ https: "me:hunter@corp/proxy.pac" }, "proxy.https: must be the URL"],
      [{ http: "me:hunter\nx@corp" }, "proxy.http: must be the URL"],
      [{ http: "me:hunter@corp:99999" }, "proxy.http: must be the URL"],
      [{ http: "corp", noProxy: ['a"b'] }, "proxy.noProxy: must hold only"],
      [{ htps: "me:hunter@corp" }, 'proxy.htps: unknown property. Did you mean "https"'],
      [{ noProxy: ["a"] }, "proxy: must be a URL, an object"],
      [true, "proxy: must be a URL, an object"],
    ]) {
      expect(() => read({ proxy }))
        .to.throw(start)
        .with.property("message")
        .not.include("hunter");
    }
  });

  it("lets a preview pass what it cannot know", () => {
    for (const proxy of [UNKNOWN, { https: UNKNOWN, noProxy: UNKNOWN }]) expect(() => read({ proxy })).not.to.throw();
  });

  it("comes from variables in either case", () => {
    expect(proxyInEnvironment({ http_proxy: "a", HTTP_PROXY: "b", HTTPS_PROXY: "c", NO_PROXY: "d,<local>" })).to.eql({
      http: "http://a",
      https: "http://c",
      noProxy: ["d"],
    });
    expect(proxyInEnvironment({ http_proxy: "", no_proxy: "d" })).to.equal(undefined);
    expect(() => proxyInEnvironment({ HTTPS_PROXY: "socks5://corp" })).to.throw("proxy: the variable HTTPS_PROXY");
  });

  it("is passed by for names, ports, addresses and ranges", () => {
    for (const [entry, inside, outside] of [
      ["example.com", ["example.com", "a.Example.com."], ["badexample.com"]],
      ["*.example.com", ["a.example.com"], ["example.org"]],
      ["example.com:443", ["example.com"], []],
      ["example.com:80", [], ["example.com"]],
      ["10.0.0.0/8", ["10.1.2.3"], ["11.0.0.1", "fd00::1", "ten"]],
      ["0.1", [], ["10.0.0.1"]],
      ["fd00::/8", ["[fd00::1]"], ["10.0.0.1"]],
      ["[fd00::1]:443", ["fd00:0::1"], ["fd00::2"]],
      ["*", ["a", "10.0.0.1"], []],
    ]) {
      expect(
        [...inside, ...outside].filter((host) => bypasses([entry], host, 443)),
        entry,
      ).to.deep.equal(inside);
    }
    const local = ["localhost:3128", "http://me:x@127.0.0.2", "https://[::1]:1", "a.localhost"];
    expect([...local, "localhost.example.com", "127.example.com"].filter(isOnLoopback)).to.deep.equal(local);
  });

  it("is shown without its secret", () => {
    expect(["http://me:p@ss@corp:1", "me:hunter@corp", "http://token@corp", "corp:1"].map(maskedUrl)).to.deep.equal([
      "http://me:***@corp:1",
      "me:***@corp",
      "http://***@corp",
      "corp:1",
    ]);
  });

  it("stands beside one authority, a list or none", () => {
    const lists = ["a.pem", ["a.pem"], undefined].map((each) => read({ trustedCaCertificates: each }));
    expect(lists.map((each) => each.trustedCaCertificates)).to.deep.equal([["a.pem"], ["a.pem"], []]);
  });
});
