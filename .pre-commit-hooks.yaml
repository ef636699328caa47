- id: taurec-fmt
  name: taurec fmt
  description: Lays out .tau files.
  language: python
  entry: taurec fmt
  files: \.tau$
  require_serial: true

- id: taurec-check
  name: taurec check
  description: Proves a suite. Give its folder in `args`.
  language: python
  entry: taurec check
  args: [.]
  pass_filenames: false
  # A new catalog, or a deleted file, can break a suite too.
  always_run: true
