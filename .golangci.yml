version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, revive, unconvert]
  settings:
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [normalize, normalized, initialize, summarize, prioritized, dueling, center, color, standardize, regularize, penalize, artifacts]
  exclusions:
    presets: [std-error-handling]
    rules:
      # S2 has a successor, but still ships, and its bytes never leave memory.
      - {path: replay/codec.go, text: 'SA1019: .*s2\.Encode'}
      # cgo turns the address of a pointer into a comparison of its own.
      - {path: internal/torch/graph.go, text: dupSubExpr}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
