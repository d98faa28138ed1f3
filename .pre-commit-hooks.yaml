- id: huoban-lsp
  name: huoban-lsp
  description: Check Huoban objects, and the references and digests between them.
  entry: huoban-lsp check
  language: python
  # A changed Flow, a changed input file or a deleted Skill breaks Runs that did not change.
  pass_filenames: false
  always_run: true
  # A hook that names no stage also runs at each of the others that is installed, such as commit-msg.
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
