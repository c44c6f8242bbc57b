name: cluster
description: A cluster for other stacks to use
main: index.ts
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --import tsx
