name: single-node
description: One node, with its kubeconfig as an output
main: index.ts
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --import tsx
