# For .github/workflows/ of a repository that has this project at its root, with a package.json that lists
# pulumi-localcluster, @pulumi/pulumi and tsx.
name: test
on: [push]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    env:
      # The state lasts no longer than the runner.
      PULUMI_BACKEND_URL: file://~
      PULUMI_CONFIG_PASSPHRASE: ""
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: pulumi/actions@v7
      - run: npm ci
      - run: pulumi stack init ci && pulumi up --yes --skip-preview
      - name: Your tests
        run: kubectl get nodes
      - if: failure()
        run: npx localcluster logs --output logs.tar.gz
      - if: failure()
        uses: actions/upload-artifact@v4
        with: { name: cluster-logs, path: logs.tar.gz }
      - if: always()
        run: pulumi destroy --yes --skip-preview
