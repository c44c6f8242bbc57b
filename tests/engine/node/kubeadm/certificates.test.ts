import { createPrivateKey, X509Certificate } from "node:crypto";
import { expect } from "chai";
import { createAuthority, issueClient } from "../../../../provider/engine/node/kubeadm/certificates.js";

describe("certificates", () => {
  it("makes an authority that a lagging clock accepts", async () => {
    const authority = new X509Certificate((await createAuthority()).cert);
    expect(authority.ca).to.equal(true);
    expect(Date.parse(authority.validFrom)).to.be.below(Date.now() - 3_600_000);
  });

  it("issues a client certificate that only its own authority vouches for", async () => {
    const [own, other] = await Promise.all([createAuthority(), createAuthority()]);
    const client = await issueClient(own, "admin, O=other", "system:masters");
    const certificate = new X509Certificate(client.cert);
    expect(certificate.verify(new X509Certificate(own.cert).publicKey)).to.equal(true);
    expect(certificate.verify(new X509Certificate(other.cert).publicKey)).to.equal(false);
    expect(certificate.checkPrivateKey(createPrivateKey(client.key))).to.equal(true);
    expect(certificate.ca).to.equal(false);
    expect({ ...certificate.toLegacyObject().subject }).to.deep.equal({ O: "system:masters", CN: "admin, O=other" });
  });
});
