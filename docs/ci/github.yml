# .github/workflows/acceptance.yml
name: Acceptance
on: [push, pull_request]

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    container: registry.example.com/my-app-ci # has uat and what the app needs
    strategy:
      fail-fast: false # a cancelled shard cannot be merged
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v7
      - run: uat run --shard "$SHARD/$SHARDS" --out "uat-shards/$SHARD"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: uat-shard-${{ matrix.shard }}
          path: uat-shards/${{ matrix.shard }}
          overwrite: true

  merge: # make this the required check
    needs: shard
    if: ${{ always() }} # GitHub counts a skipped job as a success
    runs-on: ubuntu-latest
    container: registry.example.com/my-app-ci
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: uat-shard-*
          path: uat-shards
      - run: uat report merge uat-shards/* --out uat-report
      - name: Upload the reports, with uat-report/junit.xml
        uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: uat-report
          path: uat-report
          overwrite: true
