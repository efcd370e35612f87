# Run by `make dist`, from the top of the repository.
version: 2
project_name: gemdeck
dist: dist/goreleaser

builds:
  - main: ./cmd/gemdeck
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    tags: [nodynamic, grpcnotrace]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - src: dist/THIRD_PARTY_NOTICES.txt
        strip_parent: true

snapshot:
  version_template: "{{ .Env.VERSION }}"

# src/bundle.ts writes one list of checksums, for the archives and the bundles.
checksum:
  disable: true
changelog:
  disable: true
release:
  disable: true
