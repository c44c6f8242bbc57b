export type { CatalogName } from "./engine/spec/addon-set.js";
export { Addon } from "./resources/addon.js";
export type { AddonArgs, RepositoryArgs } from "./resources/addon-args.js";
export type {
  ApiServerArgs,
  LocalClusterArgs,
  NetworkingArgs,
  SourcesArgs,
} from "./resources/cluster-args.js";
export { ClusterNode, type ClusterNodeArgs } from "./resources/cluster-node.js";
export { LocalCluster, type NodeInfo } from "./resources/local-cluster.js";
export type { NodeArgs, NodeSettingsArgs, TaintArgs } from "./resources/node-args.js";
