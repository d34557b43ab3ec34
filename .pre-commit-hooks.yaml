- id: fstlm
  name: fstlm
  description: Report misspellings in prose.
  entry: fstlm correct --check
  language: python
  types_or: [markdown, rst, tex, html]
  require_serial: true
- id: fstlm-fix
  name: fstlm (correct in place)
  description: Correct misspellings in prose.
  entry: fstlm correct --in-place
  language: python
  types_or: [markdown, rst, tex, html]
  require_serial: true
