name: helm
description: A chart whose changes are previewed field by field
main: index.ts
runtime:
  name: nodejs
  options:
    typescript: false
    nodeargs: --import tsx
