name: quickstart
description: A cluster with one web server in it
main: quickstart.ts
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --import tsx
