name: workload
description: Pulumi's Kubernetes provider on another stack's cluster
main: index.ts
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --import tsx
