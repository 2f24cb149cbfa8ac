# Copy to .github/workflows/prism.yml, and set these under Settings > Secrets and variables:
#   PRISM_REPOSITORY  variable  OWNER/NAME of the repository that holds prism's source
#   PRISM_REF         variable  the commit of it to build
#   PRISM_RELEASE     variable  optional: the address of that commit's release files, to download
#                               instead of building
#   PRISM_MODEL       variable  PROVIDER/NAME, or `none` for the pre-checks alone
#   the model's key   secret    under the name in `env` below
#
# `pull_request_target` runs this file as the default branch has it, with secrets, for forks too.
# That is safe only while no step checks out or runs the pull request's code. Add none that does.
name: prism

on:
  pull_request_target:
    types: [opened, synchronize, reopened, ready_for_review]
  push:
    branches: [main]

permissions: {}

# One run at a time for a pull request, so that each knows the one before.
concurrency: prism-${{ github.event.pull_request.number || github.ref }}

jobs:
  # Pull requests may read the cache but not write it, so the default branch builds the binary.
  build:
    if: github.event_name == 'push' && vars.PRISM_RELEASE == ''
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.PRISM_REPOSITORY }}
          ref: ${{ vars.PRISM_REF }}
          path: prism
          persist-credentials: false
      - uses: ./prism
        with:
          step: build

  # Has the model's key, and no right to write.
  review:
    if: github.event_name == 'pull_request_target'
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.PRISM_REPOSITORY }}
          ref: ${{ vars.PRISM_REF }}
          path: prism
          persist-credentials: false
      - uses: ./prism
        with:
          step: review
          release: ${{ vars.PRISM_RELEASE }}
          model: ${{ vars.PRISM_MODEL }}
          args: --max-tokens 2000000
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

  # May comment, and has neither the key nor the code. Make this the required check.
  publish:
    needs: review
    # A skipped job would count as passed, so it runs, and fails, when there is no report.
    if: always() && github.event_name == 'pull_request_target'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.PRISM_REPOSITORY }}
          ref: ${{ vars.PRISM_REF }}
          path: prism
          persist-credentials: false
      - uses: ./prism
        with:
          step: publish
          release: ${{ vars.PRISM_RELEASE }}
