# Hunts each night for bugs that your compiler has gained since its last release.
# Copy this to .github/workflows/, and change the lines that are marked.
name: Nightly hunt

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Each run goes on in the hunt folders of the one before it.
concurrency: nightly-hunt

defaults:
  run:
    # A login shell has micromamba's environment on PATH.
    shell: bash -leo pipefail {0}

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          # The baseline is the last tag.
          fetch-depth: 0
      - name: Install spirv-morph
        env:
          URL: https://example.com/spirv-morph.git # Change: where you got spirv-morph.
          # Your project may pin an older one.
          RUSTUP_TOOLCHAIN: stable
        run: cargo install --locked --profile dist --git "$URL" --root . spirv-morph
      - name: Build this commit and the last release
        run: |
          build() { # Change: build the source in $1, and put the compiler into $2.
            make -C "$1"
            install -D -t "$2" "$1/my-compiler"
          }
          build . bin/head
          git worktree add --detach "$RUNNER_TEMP/release" "$(git describe --tags --abbrev=0)"
          build "$RUNNER_TEMP/release" bin/release
          # An artifact does not keep the permission to execute.
          tar -cf bin.tar bin
      - uses: actions/upload-artifact@v7
        with:
          name: bin
          path: bin.tar
          overwrite: true
          retention-days: 1

  hunt:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      TARGET: ./bin/head/my-compiler {in} -o {out} # Change: how your compiler is run.
      BASELINE: ./bin/release/my-compiler {in} -o {out} # Change: likewise.
      TIME: 1h
      SHARD: ${{ matrix.shard }}
      SHARDS: 4
    steps:
      - uses: mamba-org/setup-micromamba@v2
        with:
          # spirv-val judges what the compiler is given, and what it writes.
          environment-name: spirv
          create-args: spirv-tools
      - uses: actions/download-artifact@v8
        with:
          name: bin
      - uses: actions/cache/restore@v5
        with:
          path: shard-${{ matrix.shard }}
          key: hunt-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: hunt-${{ matrix.shard }}-
      - name: Hunt
        # It fails if the folder has a finding that the baseline lacks, or if no shader could be used.
        run: |
          tar -xf bin.tar
          bin/spirv-morph hunt --target "$TARGET" --baseline "$BASELINE" --time "$TIME" \
            --seed "$GITHUB_RUN_ID" --shard "$SHARD/$SHARDS" --out "shard-$SHARD"
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: shard-${{ matrix.shard }}
          key: hunt-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Pack the shard
        if: ${{ !cancelled() }}
        run: |
          tar -cf "shard-$SHARD.tar" "shard-$SHARD"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.tar
          overwrite: true
          retention-days: 1

  report:
    needs: [build, hunt]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: "{bin,shard-*}"
          merge-multiple: true
      - name: Merge the shards
        run: |
          for archive in *.tar; do tar -xf "$archive"; done
          bin/spirv-morph report shard-*/ --out merged
          cat merged/report/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        with:
          name: report
          path: merged
          include-hidden-files: true
          overwrite: true
