# Installing and releasing. docs/install.md describes these targets.

PREFIX ?= $(HOME)/.local
VULNDB ?= https://vuln.go.dev

.PHONY: install dist bundles typescript notices vulncheck

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/gemdeck '$(DESTDIR)$(PREFIX)/bin/gemdeck'
	@case ":$$PATH:" in *':$(PREFIX)/bin:'*) ;; *) echo 'To run gemdeck by name, add $(PREFIX)/bin to your PATH.' ;; esac

dist: vulncheck notices
	VERSION=$(VERSION) goreleaser release --config packaging/goreleaser.yaml --snapshot --clean --parallelism 1 --timeout 2h
	node packaging/out/bundle.js $(VERSION)
	rm -r dist/goreleaser

bundles: build notices
	node packaging/out/bundle.js $(VERSION) bin/gemdeck

typescript: packaging/node_modules
	packaging/node_modules/.bin/tsc --project packaging
	packaging/node_modules/.bin/tsc --project packaging/vscode

notices: typescript
	mkdir -p dist
	go mod download
	node packaging/out/notices.js >dist/THIRD_PARTY_NOTICES.txt

vulncheck:
ifeq ($(VULNDB),off)
	@echo 'warning: not checked for known vulnerabilities' >&2
else
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 -db $(VULNDB) -tags nodynamic ./cmd/gemdeck
endif

packaging/node_modules: packaging/package-lock.json
	cd packaging && npm ci
	touch $@
