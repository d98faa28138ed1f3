- id: huoban-lsp
  name: huoban-lsp
  description: Check Huoban objects, and the references and digests between them.
  entry: huoban-lsp check
  language: python
  # A changed Flow, a changed input file or a deleted Skill breaks Runs that did not change.
  pass_filenames: false
  always_run: true
