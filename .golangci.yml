version: "2"
run:
  build-tags: [servers]
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      # ST1005: messages in Kubernetes' wording keep its capitals and full stops.
      checks: [all, -ST1005, -QF1008]
    depguard:
      # Imports point down the layers of docs/architecture.md.
      rules:
        everything:
          files: ["**/internal/**", "**/cmd/**", "!$test"]
          deny:
            - {pkg: podfit/test, desc: "only tests use it"}
        report:
          files: ["**/internal/report/**", "!$test"]
          deny:
            - {pkg: podfit/internal/cli, desc: "it is a higher layer"}
        answer:
          files: ["**/internal/answer/**", "!$test"]
          deny:
            - {pkg: podfit/internal/cli, desc: "it is a higher layer"}
            - {pkg: podfit/internal/report, desc: "it is a higher layer"}
        runtime:
          files: ["**/internal/runtime/**", "!$test"]
          deny:
            - {pkg: podfit/internal/cli, desc: "it is a higher layer"}
            - {pkg: podfit/internal/report, desc: "it is a higher layer"}
            - {pkg: podfit/internal/answer, desc: "it is a higher layer"}
        kube:
          files: ["**/internal/kube/**", "!$test"]
          deny:
            - {pkg: podfit/internal/cli, desc: "it is a higher layer"}
            - {pkg: podfit/internal/report, desc: "it is a higher layer"}
            - {pkg: podfit/internal/answer, desc: "it is a higher layer"}
            - {pkg: podfit/internal/runtime, desc: "it is a higher layer"}
        input:
          files: ["**/internal/input/**", "!$test"]
          deny:
            - {pkg: podfit/internal/cli, desc: "it is a higher layer"}
            - {pkg: podfit/internal/report, desc: "it is a higher layer"}
            - {pkg: podfit/internal/answer, desc: "it is a higher layer"}
            - {pkg: podfit/internal/runtime, desc: "it is a higher layer"}
            - {pkg: podfit/internal/kube/, desc: "it is a higher layer"}
        shared:
          files: ["**/internal/diag/**", "**/internal/quantity/**", "**/internal/phrase/**", "**/internal/kubeversion/**", "!$test"]
          deny:
            - {pkg: podfit/internal/cli, desc: "it is a higher layer"}
            - {pkg: podfit/internal/report, desc: "it is a higher layer"}
            - {pkg: podfit/internal/answer, desc: "it is a higher layer"}
            - {pkg: podfit/internal/runtime, desc: "it is a higher layer"}
            - {pkg: podfit/internal/kube/, desc: "it is a higher layer"}
            - {pkg: podfit/internal/input, desc: "it is a higher layer"}
