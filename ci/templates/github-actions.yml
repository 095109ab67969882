# Copy this to .github/workflows/quorate.yml in your operator's repository, beside its profile quorate.yaml, and set the
# repository's variable QUORATE_ARCHIVE to the address of a release archive.
name: quorate
on: [pull_request, workflow_dispatch]
permissions:
  contents: read
env:
  QUORATE_ARCHIVE: ${{ vars.QUORATE_ARCHIVE }}

jobs:
  shard:
    # Its user is not root, and it has Docker, kind, kubectl and helm.
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - run: docker build --tag operator:candidate .
      - &get-quorate
        run: curl --fail --silent --show-error --location "$QUORATE_ARCHIVE" | tar -xz -C "$RUNNER_TEMP" --strip-components=1
      - run: >-
          "$RUNNER_TEMP/quorate" run conformance --operator quorate.yaml --set image=operator:candidate
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} --out evidence
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: evidence

  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - *get-quorate
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - run: '"$RUNNER_TEMP/quorate" merge shards/* --out evidence'
      - if: always()
        run: cat evidence/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: evidence
          path: evidence
