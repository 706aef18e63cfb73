version: "2"
run:
  build-tags: [servers]
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      # ST1005: messages in Kubernetes' wording keep its capitals and full stops.
      checks: [all, -ST1005, -QF1008]
