// The controllers are real. There are no nodes, so no pod ever runs.
import { expect } from "chai";
import { TestAddon } from "../../support/addons.js";
import { sharedApiServer } from "../../support/api-server.js";
import { eventually } from "../../support/waiting.js";

const labels = { app: "a" };
const template = (more = {}) => ({ metadata: { labels }, spec: { containers: [{ name: "a", image: "a" }], ...more } });
const object = (apiVersion: string, kind: string, rest: object, name = "a") => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});
const service = object("v1", "Service", { spec: { selector: labels, ports: [{ port: 443 }] } });

const CASES = {
  "a StatefulSet": {
    objs: () => [
      object("apps/v1", "StatefulSet", { spec: { selector: { matchLabels: labels }, template: template() } }),
    ],
    // The wait is short, so the controller is given its time beforehand.
    prepared: (addon) => eventually(1, async () => (await addon.get("statefulset/a")).status.replicas),
    says: "0 of 1 pods are ready; pod a-0 is Pending",
  },
  "a Job that fails": {
    objs: () => [
      object("batch/v1", "Job", { spec: { activeDeadlineSeconds: 1, template: template({ restartPolicy: "Never" }) } }),
    ],
    says: "DeadlineExceeded",
    timeoutSeconds: 100,
  },
  "a webhook": {
    objs(namespace: string) {
      const webhook = {
        ...{ name: "a.example.com", admissionReviewVersions: ["v1"], sideEffects: "None" },
        clientConfig: { service: { namespace, name: "a" } },
      };
      return [
        service,
        object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", { webhooks: [webhook] }),
      ];
    },
    says: "the webhook a.example.com: Service waits-2/a has no ready pod",
  },
};

describe("waiting for an addon", () => {
  for (const [index, [what, { objs, prepared, says, timeoutSeconds = 2 }]] of Object.entries(CASES).entries()) {
    it(`says what is wrong with ${what}`, async function () {
      const name = `waits-${index}`;
      const server = await sharedApiServer(this);
      const addon = new TestAddon(server, name, { timeoutSeconds, skipAwait: false });
      if (prepared) await new TestAddon(server, name).up({ objs: objs(name) }).then(() => prepared(addon));
      expect(await addon.up({ objs: objs(name) }).then(() => "ready", String)).to.include(says);
    });
  }
});
