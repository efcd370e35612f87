# Installing and releasing. docs/install.md describes these targets.

PREFIX ?= $(HOME)/.local

.PHONY: install dist bundles extension notices

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/gemdeck '$(DESTDIR)$(PREFIX)/bin/gemdeck'

dist: extension notices
	VERSION=$(VERSION) goreleaser release --config packaging/goreleaser.yaml --snapshot --clean --parallelism 1 --timeout 2h
	node packaging/bundle.js $(VERSION)
	rm -r dist/goreleaser

bundles: build extension notices
	node packaging/bundle.js $(VERSION) bin/gemdeck

extension: packaging/node_modules
	packaging/node_modules/.bin/tsc --project packaging/vscode

notices:
	mkdir -p dist
	go mod download
	node packaging/notices.js >dist/THIRD_PARTY_NOTICES.txt

packaging/node_modules: packaging/package-lock.json
	cd packaging && npm ci
	touch $@
