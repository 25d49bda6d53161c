version: "2"

run:
  allow-parallel-runners: true
  # The tag realcluster swaps one test file for another, so `make lint` adds it in a second run.
  build-tags: [realspark, release, realhost, realzos]

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - gocritic
    - govet
    - ineffassign
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unparam
    - unused
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{ allow-types-before: "*testing.T,*testing.B,testing.TB" }]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disable-stuttering-check]
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
    staticcheck:
      # ST1005: errors reach users as whole sentences. ST1000, ST1003 and ST102x: revive reports these.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022, -QF1001, -QF1008]
    depguard:
      # In lax mode, an allowed package overrides a shorter denied prefix.
      rules:
        leaves:
          list-mode: lax
          files: ["**/internal/spark/*.go", "**/internal/eventlog/*.go", "**/internal/redact/*.go", "**/internal/provider/fastpath/*.go", "**/internal/simulator/*.go", "!$test"]
          deny:
            - { pkg: terraform-provider-spectrumconductor/, desc: see the table in docs/guides/architecture.md }
        above-spark:
          list-mode: lax
          files: ["**/internal/settings/*.go", "**/internal/conffile/*.go", "**/internal/condafile/*.go", "**/internal/heap/*.go", "!$test"]
          allow:
            - terraform-provider-spectrumconductor/internal/spark
          deny:
            - { pkg: terraform-provider-spectrumconductor/, desc: see the table in docs/guides/architecture.md }
        rollout:
          list-mode: lax
          files: ["**/internal/rollout/*.go", "!$test"]
          allow:
            - terraform-provider-spectrumconductor/internal/settings
          deny:
            - { pkg: terraform-provider-spectrumconductor/, desc: see the table in docs/guides/architecture.md }
        clients:
          list-mode: lax
          files: ["**/internal/conductor/*.go", "**/internal/remote/*.go", "!$test"]
          allow:
            - terraform-provider-spectrumconductor/internal/redact
          deny:
            - { pkg: terraform-provider-spectrumconductor/, desc: see the table in docs/guides/architecture.md }
        instancegroup:
          list-mode: lax
          files: ["**/internal/instancegroup/*.go", "!$test"]
          allow:
            - terraform-provider-spectrumconductor/internal/rollout
            - terraform-provider-spectrumconductor/internal/conductor
            - terraform-provider-spectrumconductor/internal/settings
          deny:
            - { pkg: terraform-provider-spectrumconductor/, desc: see the table in docs/guides/architecture.md }
        onboarding:
          list-mode: lax
          files: ["**/internal/onboarding/*.go", "!$test"]
          allow:
            - terraform-provider-spectrumconductor/internal/rollout
            - terraform-provider-spectrumconductor/internal/conductor
            - terraform-provider-spectrumconductor/internal/instancegroup
          deny:
            - { pkg: terraform-provider-spectrumconductor/, desc: see the table in docs/guides/architecture.md }
        standalone:
          list-mode: lax
          files: ["**/internal/standalone/*.go", "!$test"]
          allow:
            - terraform-provider-spectrumconductor/internal/rollout
            - terraform-provider-spectrumconductor/internal/remote
            - terraform-provider-spectrumconductor/internal/conffile
            - terraform-provider-spectrumconductor/internal/spark
            - terraform-provider-spectrumconductor/internal/redact
            - terraform-provider-spectrumconductor/internal/settings
          deny:
            - { pkg: terraform-provider-spectrumconductor/, desc: see the table in docs/guides/architecture.md }
        families:
          list-mode: lax
          files: ["**/internal/provider/*/*.go", "!$test"]
          deny:
            - { pkg: terraform-provider-spectrumconductor/internal/provider/group, desc: only the provider package imports a family }
            - { pkg: terraform-provider-spectrumconductor/internal/provider/host, desc: only the provider package imports a family }
            - { pkg: terraform-provider-spectrumconductor/internal/provider/sizing, desc: only the provider package imports a family }
            - { pkg: terraform-provider-spectrumconductor/internal/provider/sparkfiles, desc: only the provider package imports a family }
            - { pkg: terraform-provider-spectrumconductor/internal/provider/anaconda, desc: only the provider package imports a family }
        binary:
          list-mode: lax
          files: ["**/internal/provider/**", "${config-path}/main.go", "!**/internal/provider/acctest/**", "!$test"]
          deny:
            - { pkg: terraform-provider-spectrumconductor/internal/simulator, desc: test support is no part of the binary }
            - { pkg: terraform-provider-spectrumconductor/internal/tfcli, desc: test support is no part of the binary }
            - { pkg: terraform-provider-spectrumconductor/internal/e2e, desc: test support is no part of the binary }
            - { pkg: terraform-provider-spectrumconductor/internal/realspark, desc: test support is no part of the binary }
            - { pkg: terraform-provider-spectrumconductor/internal/realcluster, desc: test support is no part of the binary }
            - { pkg: terraform-provider-spectrumconductor/internal/realssh, desc: test support is no part of the binary }
            - { pkg: terraform-provider-spectrumconductor/internal/sshtest, desc: test support is no part of the binary }
            - { pkg: terraform-provider-spectrumconductor/internal/cmd, desc: test support is no part of the binary }
            - { pkg: terraform-provider-spectrumconductor/internal/provider/acctest, desc: test support is no part of the binary }
        terraform:
          list-mode: lax
          files: ["$all", "!**/internal/provider/**", "!**/internal/cmd/bench/noop/**", "!${config-path}/main.go", "!$test"]
          deny:
            - { pkg: github.com/hashicorp/terraform-plugin-, desc: only the provider packages import Terraform }

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [terraform-provider-spectrumconductor]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
