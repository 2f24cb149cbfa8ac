name: prism
description: Review a pull request through sandboxed lenses, and publish the result from another job

inputs:
  step:
    description: >-
      `review` reads the change and saves a report, `publish` posts that report and fails the job
      on a bad verdict, and `build` only fills the cache with the binary.
    required: true
  model:
    description: For `review`, PROVIDER/NAME, or `none` for the pre-checks alone.
    default: ""
  args:
    description: More flags for `prism review` or `prism publish`, separated by white space.
    default: ""
  gate:
    description: For `publish`, whether a bad verdict fails the job.
    default: "true"
  token:
    description: Reads the repository and earlier runs in `review`, and comments in `publish`.
    default: ${{ github.token }}
  binary:
    description: The path of a prism that is on the runner already, so that none is built.
    default: ""
  release:
    description: >-
      The address under which a release's archives and SHA256SUMS are, so that prism is downloaded
      instead of built.
    default: ""

outputs:
  verdict:
    description: After `review`, the verdict.
    value: ${{ steps.review.outputs.verdict }}
  reports:
    description: After `review`, the folder with report.json, report.html and report.sarif.
    value: ${{ runner.temp }}/prism/reports

runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github/step" plan'
      env:
        STEP: ${{ inputs.step }}
        MODEL: ${{ inputs.model }}
        BINARY: ${{ inputs.binary }}
        RELEASE: ${{ inputs.release }}

    - if: steps.plan.outputs.from == 'release'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github/step" download'
      env:
        RELEASE: ${{ inputs.release }}
    - id: cache
      if: steps.plan.outputs.from == 'source'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/prism/install
        key: ${{ steps.plan.outputs.key }}
    - if: steps.plan.outputs.from == 'source' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github/step" build'
    # Only a job that reads no pull request may fill the cache that the others run from.
    - if: inputs.step == 'build' && steps.plan.outputs.from == 'source' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/prism/install
        key: ${{ steps.plan.outputs.key }}

    - id: fetch
      if: inputs.step == 'review'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github/step" fetch'
      env:
        TOKEN: ${{ inputs.token }}
    - if: steps.fetch.outputs.earlier != ''
      uses: actions/download-artifact@v7
      with:
        name: ${{ steps.fetch.outputs.state }}
        path: ${{ runner.temp }}/prism/state
        run-id: ${{ steps.fetch.outputs.earlier }}
        github-token: ${{ inputs.token }}
    - id: review
      if: inputs.step == 'review'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github/step" review'
      env:
        BINARY: ${{ steps.plan.outputs.binary }}
        MODEL: ${{ inputs.model }}
        ARGS: ${{ inputs.args }}
    - if: always() && steps.review.outputs.verdict != ''
      uses: actions/upload-artifact@v6
      with:
        name: prism-reports
        path: ${{ runner.temp }}/prism/reports
        overwrite: true
    - if: always() && steps.review.outputs.verdict != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.fetch.outputs.state }}
        path: ${{ runner.temp }}/prism/state
        if-no-files-found: ignore
        overwrite: true

    - if: inputs.step == 'publish'
      uses: actions/download-artifact@v7
      with:
        name: prism-reports
        path: ${{ runner.temp }}/prism/reports
    - if: inputs.step == 'publish'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github/step" publish'
      env:
        BINARY: ${{ steps.plan.outputs.binary }}
        GITHUB_TOKEN: ${{ inputs.token }}
        GATE: ${{ inputs.gate }}
        ARGS: ${{ inputs.args }}
