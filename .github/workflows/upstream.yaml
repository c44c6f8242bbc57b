# Runs what the lab can only imitate: a real engine, the real downloads, arm64 and the newest Pulumi CLI.
name: upstream
on:
  push:
    branches: [main]
  pull_request:
  # Upstream changes when the code does not.
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true
defaults:
  run:
    # Naming it turns on pipefail.
    shell: bash

jobs:
  end-to-end:
    name: ${{ matrix.machine.name }}, ${{ matrix.part }}
    runs-on: ${{ matrix.machine.runner }}
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        machine:
          - { name: amd64, runner: ubuntu-24.04, containerd-store: false }
          - { name: amd64 with containerd's image store, runner: ubuntu-24.04, containerd-store: true }
          - { name: arm64, runner: ubuntu-24.04-arm, containerd-store: true }
        part: [1/3, 2/3, 3/3, control-planes]
    steps:
      - uses: actions/checkout@v7
        # One suite builds the released commit.
        with: { persist-credentials: false, fetch-depth: 0 }
      - uses: actions/setup-node@v6
        with: { node-version: 22, cache: npm }
      - uses: pulumi/actions@v7
        with: { pulumi-version: latest }
      - uses: azure/setup-kubectl@v4
      - name: Choose Docker's image store
        env:
          CONTAINERD: ${{ matrix.machine.containerd-store }}
        run: |
          settings=$(sudo cat /etc/docker/daemon.json 2>/dev/null || echo '{}')
          jq --argjson on "$CONTAINERD" '.features["containerd-snapshotter"] = $on' <<<"$settings" |
            sudo tee /etc/docker/daemon.json
          sudo systemctl restart docker
          docker info
      # The suites that need the lab's virtual machines skip themselves.
      - if: matrix.part != 'control-planes'
        name: Test
        env:
          PART: ${{ matrix.part }}
        run: |
          printf '%s\n' tests/e2e/*.e2e.ts | grep --invert-match /ha.e2e.ts | split --number="r/$PART" |
            xargs npm run test:e2e --
      - if: matrix.part == 'control-planes'
        name: Test several control planes
        run: npm run test:e2e -- tests/e2e/ha.e2e.ts

  addons:
    name: addons on the newest Pulumi CLI
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 22, cache: npm }
      - uses: pulumi/actions@v7
        with: { pulumi-version: latest }
      - uses: mamba-org/setup-micromamba@v3
      - run: npm test -- 'tests/resources/{addon,chart}*.ts'

  benchmark:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with: { node-version: 22, cache: npm }
      - uses: pulumi/actions@v7
        with: { pulumi-version: latest }
      - uses: azure/setup-kubectl@v4
      - name: Install kind
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download --repo kubernetes-sigs/kind --output "$RUNNER_TEMP/kind" \
            --pattern "kind-linux-$(dpkg --print-architecture)"
          sudo install "$RUNNER_TEMP/kind" /usr/local/bin/
      - run: npm run --silent bench | tee "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: benchmark-${{ matrix.runner }}
          path: .bench/
          include-hidden-files: true
