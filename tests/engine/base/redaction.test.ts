import { expect } from "chai";
import { keysIn, redactor } from "../../../provider/engine/base/redaction.js";

describe("a message", () => {
  const hide = redactor(
    ["hunter two&", "one line here\nand the next", "cret"],
    keysIn({ spec: { is: 1, cretaceous: 2 } }),
  );

  for (const [said, shown] of Object.entries({
    'unknown anchor "hunter"': 'unknown anchor "[secret]"',
    'bad "a hunter two\\u0026"': 'bad "[secret]"',
    "GET /?a=hunter%20two%26": "GET /?a=[secret]",
    [`Basic ${btoa("hunter two&")}`]: "Basic [secret]=",
    "line 2: and the next": "line 2: [secret]",
    "invalid character 'h' in literal": "invalid character '[secret]' in literal",
    "spec.is is wrong": "spec.[secret] is wrong",
    "spec.cretaceous, or CRETACEOUS": "spec.[secret], or [secret]",
  })) {
    it(`shows ${said} as ${shown}, however often it is redacted`, () => {
      expect([hide(said), hide(hide(said))]).to.deep.equal([shown, shown]);
    });
  }
});
