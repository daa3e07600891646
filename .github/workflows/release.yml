name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  addon:
    strategy:
      matrix:
        # The oldest Linux images, since an addon needs the glibc that it was built with.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: The tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./package.json").version')"
      - if: runner.os == 'Linux'
        name: Allow the user namespaces that Chromium's sandbox needs
        run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm run build -- --release
      - run: node dist/cli/main.mjs install-browser --with-deps
      # No addon is published unless it has been installed from a registry, and used, on its own platform.
      - run: node --import tsx --test __test__/inspect.test.mts __test__/verify.test.mts __test__/package.test.mts
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.os }}
          path: dist/*.node
          if-no-files-found: error

  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm test

  publish:
    needs: [addon, test]
    runs-on: ubuntu-latest
    environment: npm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      - run: npm run build
      - uses: actions/download-artifact@v4
        with:
          pattern: addon-*
          merge-multiple: true
          path: .cache/addons
      - run: npm run release:stage -- .cache/addons .cache/release
      # The main package goes last, so that nobody gets it before its addons.
      - name: Publish
        run: |
          for folder in .cache/release/platforms/* .cache/release/readyproof; do
            npm publish "./$folder"
          done
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
