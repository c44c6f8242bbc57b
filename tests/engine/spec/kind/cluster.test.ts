import { expect } from "chai";
import { kindFiles } from "./kind-file.js";

describe("a kind file", () => {
  const { converted, expectRefusals } = kindFiles();

  it("with no settings has no arguments", () => {
    expect(converted("")).to.deep.equal({});
    expect(converted("name: ''\nnodes: []\nnetworking: { apiServerPort: -1, disableDefaultCNI: false }")).to.deep.equal(
      {},
    );
  });

  it("gives its name, networking, gates and APIs", () => {
    const args = converted(`
      name: shop
      networking:
        ipFamily: dual
        apiServerAddress: 0.0.0.0
        apiServerPort: 7443
        podSubnet: 10.10.0.0/16,fd00:10::/56
        serviceSubnet: 10.20.0.0/16,fd00:20::/112
        disableDefaultCNI: yes
        kubeProxyMode: none
      featureGates: { One: true, Two: off }
      runtimeConfig: { api/beta: "false", api/alpha: true }`);
    expect(args).to.deep.equal({
      name: "shop",
      networking: {
        ipFamily: "dual",
        podSubnet: "10.10.0.0/16,fd00:10::/56",
        serviceSubnet: "10.20.0.0/16,fd00:20::/112",
        cni: "none",
        kubeProxyMode: "none",
      },
      apiServer: { listenAddress: "0.0.0.0", port: 7443 },
      featureGates: { One: true, Two: false },
      extraArgs: { apiServer: { "runtime-config": "api/alpha=true,api/beta=false" } },
    });
  });

  it("gives each node its labels as they were typed, its mounts and its ports", () => {
    const args = converted(`
      nodes:
      - role: worker
      - extraPortMappings:
        - { containerPort: 80, hostPort: 8080 }
      - role: worker
        labels: { release: 1.10, spot: true, bare: }
        extraMounts:
        - { hostPath: ./src, containerPath: /src, selinuxRelabel: false }
        - { hostPath: /srv, containerPath: /srv, readOnly: true, propagation: HostToContainer }
        extraPortMappings:
        - { containerPort: 30053, hostPort: 53, protocol: udp, listenAddress: 0.0.0.0 }`);
    expect(args).to.deep.equal({
      workers: [
        {},
        {
          labels: { release: "1.10", spot: "true", bare: "" },
          mounts: [
            { hostPath: "./src", nodePath: "/src" },
            { hostPath: "/srv", nodePath: "/srv", readOnly: true, propagation: "HostToContainer" },
          ],
        },
      ],
      ports: [
        { hostPort: 8080, port: 80, node: "control-plane-1" },
        { listenAddress: "0.0.0.0", hostPort: 53, port: 30053, protocol: "udp", node: "worker-2" },
      ],
    });
  });

  it("may share settings through anchors", () => {
    const args = converted(`
      nodes:
      - &plain { role: control-plane, labels: { a: b } }
      - { <<: *plain, role: worker }`);
    expect(args).to.deep.equal({ controlPlanes: [{ labels: { a: "b" } }], workers: [{ labels: { a: "b" } }] });
  });

  it("names a version with the official image, and an image with any other", () => {
    const pinned = `docker.io/kindest/node:v1.33.4@sha256:${"a".repeat(64)}`;
    expect(converted(`nodes: [{ image: "${pinned}" }, { image: "kindest/node:v1.33.4" }, {}]`)).to.deep.equal({
      kubernetesVersion: "1.33.4",
      controlPlanes: 3,
    });
    expect(converted("nodes: [{ image: 'example.com/kindest/node:v1.34.3' }]")).to.deep.equal({
      nodeImage: "example.com/kindest/node:v1.34.3",
    });
  });

  it("is refused at an image whose version is not supported", () => {
    expectRefusals(`
      nodes:
      - image: kindest/node:v1.27.3@sha256:3966ac76 #! nodes[0].image: Kubernetes 1.27.3 is not supported. Choose 1.29
      - image: hunter/node:v1.9.0 #! is not supported`);
  });

  it("is refused at every line that has no equivalent", () => {
    expectRefusals(`
      networking:
        dnsSearch: [] #! networking.dnsSearch: has no equivalent
        serviceSubnet: fd00:20::/112,10.20.0.0/16 #! Put IPv4 first
      nodes:
      - image: kindest/node:v1.33.4
        extraPortMappings:
        - containerPort: 80 #! nodes[0].extraPortMappings[0].hostPort: a random port
        - containerPort: 81
          hostPort: 81
          protocol: SCTP #! only TCP and UDP
      - role: worker
        image: hunter/node:v1.33.4 #! nodes[1].image: differs
        extraMounts:
        - hostPath: hunter
          containerPath: /var/lib/kubelet/config.json #! registries.auth
        - hostPath: hunter
          containerPath: /dev #! would hide
          selinuxRelabel: true #! has no equivalent`);
  });

  it("is refused at every line that kind would refuse", () => {
    expectRefusals(`
      hunter: 1 #! unknown field. Choose from: kind, apiVersion, name
      name: [hunter] #! name: must be a string
      featureGates:
        hunter: hunter #! featureGates: must be true or false
      runtimeConfig: hunter #! must be a mapping
      networking:
        apiServerPort: 70000 #! must be a port
        kubeProxyMode: hunter #! must be "iptables" or
      nodes: #! has no control plane
      - role: worker
        extraPortMappings: hunter #! must be a list
        extraMounts:
        - hostPath: hunter #! must have a hostPath and a containerPath`);
  });
});
