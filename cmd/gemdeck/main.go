// Gemdeck lets coding agents see, hear and create through Gemini models, within
// their owner's limits. It is an MCP server, a command line and a dashboard.
package main

import (
	"os"

	"github.com/gemdeck/gemdeck/cmd/internal/cli"
)

// version is set by the linker.
var version = "dev"

func main() { os.Exit(cli.Main(version)) }
