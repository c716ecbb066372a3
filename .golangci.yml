version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, revive, unconvert]
  settings:
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [normalize, normalized, initialize, summarize, prioritized, center, color]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
