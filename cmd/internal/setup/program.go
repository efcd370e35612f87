package setup

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
)

// Host returns this computer, as a place with MCP clients. Their files are backed up under home.
func Host(home string) (clients.Host, error) {
	h := clients.Host{OS: runtime.GOOS, Environ: os.Environ(), Backups: filepath.Join(home, "backups")}
	var err error
	if h.Home, err = os.UserHomeDir(); err == nil {
		h.Project, err = os.Getwd()
	}
	if err != nil {
		return h, fmt.Errorf("cannot look for MCP clients: %w", err)
	}
	return h, nil
}

// Launch returns how a client starts this program, with this home.
func Launch(home string, getenv func(string) string) (clients.Launch, error) {
	path, err := os.Executable()
	if err != nil {
		return clients.Launch{}, fmt.Errorf("cannot tell where gemdeck is installed: %w", err)
	}
	if strings.Contains(path, string(filepath.Separator)+"go-build") {
		return clients.Launch{}, exit.Usagef("`go run` leaves no program for a client to start: run `go install ./cmd/gemdeck`, then `gemdeck setup`")
	}
	// A link on PATH survives an upgrade that replaces its target.
	if link, err := exec.LookPath("gemdeck"); err == nil && filepath.IsAbs(link) && IsThisProgram(link) {
		path = link
	}
	launch := clients.Launch{Command: path, Args: []string{"serve"}}
	// Clients strip variables, and a second home would be a second budget.
	if getenv("GEMDECK_HOME") != "" {
		launch.Env = map[string]string{"GEMDECK_HOME": home}
	}
	return launch, nil
}

// IsThisProgram reports whether path leads to the running executable.
func IsThisProgram(path string) bool {
	self, _ := os.Executable() // without it, the next step fails
	mine, err := os.Stat(self)
	theirs, theirErr := os.Stat(path)
	return err == nil && theirErr == nil && os.SameFile(mine, theirs)
}
