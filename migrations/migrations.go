// Package migrations holds the ledger's schema, as the SQL scripts that build it.
//
// A released script is never edited: a change to the schema is a new, higher-numbered file.
package migrations

import _ "embed"

//go:embed 001_ledger.sql
var ledger string

// Scripts returns every script in order. A database whose user_version is n has run the first n.
func Scripts() []string {
	return []string{ledger}
}
