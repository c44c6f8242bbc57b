name: dev-loop
description: An image that is built, pushed, deployed with a volume, and opened in a browser
main: index.ts
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --import tsx
