name: github-actions
description: A cluster that lasts for one job
main: index.ts
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --import tsx
