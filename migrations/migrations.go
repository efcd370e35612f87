// Package migrations holds the ledger's schema, as the SQL scripts that build it.
//
// A released script is never edited: a change to the schema is a new, higher-numbered file.
package migrations

import "embed"

//go:embed *.sql
var folder embed.FS

// Scripts returns every script in order. A database whose user_version is n has run the first n.
func Scripts() []string {
	files, _ := folder.ReadDir(".") // embedded files are always there
	scripts := make([]string, len(files))
	for i, file := range files {
		script, _ := folder.ReadFile(file.Name())
		scripts[i] = string(script)
	}
	return scripts
}
