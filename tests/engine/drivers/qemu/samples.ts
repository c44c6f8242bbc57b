export const cluster = {
  clusterId: "0123456789abcdef",
  name: "dev",
  nodeSubnet: ["172.30.5.0/24", "fd00:5::/64"],
  listenAddress: "127.0.0.1",
  port: 16443,
};

export const request = (fields = {}) => ({
  name: "dev-worker",
  role: "worker",
  owner: "urn:dev",
  limits: {},
  mounts: [],
  ...fields,
});

export const record = (fields = {}) => request({ cluster, slot: 11, ...fields });

export const mount = (hostPath, nodePath, fields = {}) => ({
  hostPath,
  nodePath,
  readOnly: false,
  propagation: "None",
  ...fields,
});

export const failureOf = (promise) =>
  promise.then(
    () => "it succeeded",
    (error) => error.message,
  );
