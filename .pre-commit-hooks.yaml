- id: ctxdeck-check
  name: ctxdeck check
  description: Fail if a staged line breaks the check of a decision.
  entry: ctxdeck check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
