import { execFileSync } from "node:child_process";
import { Config, runtime } from "@pulumi/pulumi";
import { Addon, LocalCluster } from "pulumi-localcluster";

const port = new Config().get("port") ?? "8080";
const cluster = new LocalCluster("dev", {
  addons: ["ingress", "registry"],
  ports: [`${port}:80`],
  kubeconfigFile: "kubeconfig",
});

// @pulumi/docker-build does the same as a resource. With attestations, every build would have a new id.
const env = { ...process.env, BUILDX_NO_DEFAULT_ATTESTATIONS: "1" };
const docker = (...args: string[]): string =>
  execFileSync("docker", args, { env, encoding: "utf8", stdio: "pipe" }).trim();
const imageId = docker("build", "--quiet", "app");
const image = cluster.registry.apply((registry) => {
  const name = `${registry?.host}/hello:dev`;
  if (runtime.isDryRun()) return name;
  docker("tag", imageId, name);
  docker("push", name);
  return name;
});

const labels = { app: "hello" };
const container = {
  name: "hello",
  image,
  imagePullPolicy: "Always",
  readinessProbe: { tcpSocket: { port: 8000 }, periodSeconds: 2 },
  volumeMounts: [{ name: "data", mountPath: "/data" }],
};
const template = {
  // The tag stays the same, so this is what restarts the pod for a new image.
  metadata: { labels, annotations: { imageId } },
  spec: {
    containers: [container],
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: "hello" } }],
    terminationGracePeriodSeconds: 1,
  },
};
const spec = { selector: { matchLabels: labels }, template };
new Addon("hello", {
  cluster,
  files: ["k8s/"],
  objs: [{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "hello" }, spec }],
});

export const url = `http://app.localhost:${port}`;
export const kubeconfig = cluster.kubeconfig;
