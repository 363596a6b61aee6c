name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # Node 20 and micromamba are all that the README asks for.
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - run: npm run lint
      - run: npm test
      - run: npm run test:operators
      - run: npm run lint:operators
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: screenshots
          path: .lab/screenshots
          include-hidden-files: true
          if-no-files-found: ignore
