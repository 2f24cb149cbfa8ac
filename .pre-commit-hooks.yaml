- id: prism
  name: prism
  description: Review the staged change with the pre-checks. Builds prism with cargo on first use.
  language: rust
  entry: prism review --staged --no-archive
  args: [--no-model]
  pass_filenames: false
  always_run: true
  stages: [pre-commit]

- id: prism-system
  name: prism
  description: The same, with the prism that is on PATH.
  language: system
  entry: prism review --staged --no-archive
  args: [--no-model]
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
