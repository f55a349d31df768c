- id: parity-check
  name: parity check
  description: Run the gate on the commit that is being pushed.
  entry: parity check --pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0

- id: parity-error-codes
  name: parity sync-error-codes --check
  description: Fail when the error reference and the exported codes differ.
  entry: parity sync-error-codes --check
  language: python
  always_run: true
  pass_filenames: false

- id: parity-docs
  name: parity docs --check
  description: Fail when a generated table is out of date.
  entry: parity docs --check
  language: python
  always_run: true
  pass_filenames: false
