// Package config resolves gemdeck's settings and credentials from the
// environment, config.toml and a project's .env files, and edits config.toml.
//
// Every setting is one row of the table in table.go, which says where in
// [call.Settings] its value goes. [Store.Load] applies the table to the sources
// as they are at that moment.
package config

import (
	"errors"
	"path/filepath"
	"runtime"
)

// A Source is where a value came from.
type Source string

// The sources, strongest first.
const (
	FromEnvironment Source = "environment"
	FromFile        Source = "config.toml"
	FromDotEnvLocal Source = ".env.local"
	FromDotEnv      Source = ".env"
	FromDefault     Source = "default"
)

// typed is the source of a value on its way into config.toml.
const typed Source = "typed"

// Trusted reports whether the user chose the value. A .env file belongs to
// whatever repository is open, so it does not count.
func (s Source) Trusted() bool { return s == FromEnvironment || s == FromFile }

// An Entry describes one setting to a person. It never holds a secret.
type Entry struct {
	Key      string `json:"key"`
	Value    string `json:"value"`
	Source   Source `json:"source"`
	Variable string `json:"variable,omitempty"` // set when a variable gave the value
	Label    string `json:"-"`                  // its name in a user's words
	Help     string `json:"help"`
}

// Origin names the variable or the file that gave the value.
func (e Entry) Origin() string {
	switch {
	case e.Variable == "":
		return string(e.Source)
	case e.Source == FromEnvironment:
		return e.Variable
	}
	return e.Variable + " in " + string(e.Source)
}

// Home returns the folder that holds all of gemdeck's state.
func Home(getenv func(string) string) (string, error) {
	home := variable(getenv("GEMDECK_HOME"))
	if home == "" {
		home = "~/.gemdeck"
	}
	home, err := expandTilde(home, getenv)
	if err != nil {
		return "", errors.New("cannot tell where your home folder is: set GEMDECK_HOME to a folder for gemdeck's state")
	}
	return filepath.Abs(home)
}

func expandTilde(path string, getenv func(string) string) (string, error) {
	if path != "~" && (len(path) < 2 || path[0] != '~' || path[1] != '/' && path[1] != filepath.Separator) {
		return path, nil
	}
	name := "HOME"
	if runtime.GOOS == "windows" {
		name = "USERPROFILE"
	}
	if getenv(name) == "" {
		return "", errors.New("starts with ~, but " + name + " is not set")
	}
	return filepath.Join(getenv(name), path[1:]), nil
}
