# Run through make dist or make release, which set the environment variables used here.
# The file names are the ones that the registries and filesystem mirrors require.
version: 2
project_name: terraform-provider-spectrumconductor

builds:
  - binary: "{{ .ProjectName }}_v{{ .Version }}"
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }} -X main.address={{ .Env.PROVIDER_ADDRESS }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets:
      - linux_amd64
      - linux_arm64
      - linux_ppc64le
      - linux_s390x
      - darwin_amd64
      - darwin_arm64
      - windows_amd64

archives:
  - formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files: &manifest
    - glob: .github/terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

signs:
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]

snapshot:
  # No -SNAPSHOT suffix: init selects a prerelease only when a constraint names it exactly.
  version_template: "{{ .Env.PROVIDER_VERSION }}"

release:
  # Publishing needs a git remote, which goreleaser check would otherwise demand of every clone.
  disable: '{{ not (isEnvSet "PUBLISH") }}'
  extra_files: *manifest

changelog:
  disable: true
