package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// A Store reads and writes the settings of one home. It is safe for concurrent
// use, also by several processes.
type Store struct {
	home, workDir string
	getenv        func(string) string
	keys          func() []key
	hasKey        func(backend string) bool
	now           func() time.Time
	unsavedMemos  sync.Map // by file: the text of a memo that could not be written

	mu   sync.Mutex
	seen inputs
	last *resolved
}

// inputs is everything that the settings depend on. Files are compared by
// content, because two quick edits can share a size and a time.
type inputs struct {
	file, fileErr       string
	dotEnvLocal, dotEnv string
	environment         string

	fileMemo, dotEnvLocalMemo, dotEnvMemo string

	storedKeys string // the backends that have one, separated by spaces
}

// New returns the store under home, without touching it. The .env files are
// those of CLAUDE_PROJECT_DIR, else of workDir. hasKey tells, without unlocking
// it, whether a key is stored for a backend.
func New(home, workDir string, getenv func(string) string, hasKey func(backend string) bool) *Store {
	s := &Store{home: home, workDir: workDir, getenv: getenv, hasKey: hasKey, now: time.Now}
	s.keys = sync.OnceValue(s.table)
	return s
}

// Path returns the path of config.toml.
func (s *Store) Path() string { return filepath.Join(s.home, "config.toml") }

// Load returns the settings as the files and the environment are now.
//
// It fails when config.toml or a variable holds something it cannot use. The
// Settings then hold the rest, fit for display, and LimitErr is set too. A
// limit that does not parse sets LimitErr alone.
func (s *Store) Load() (call.Settings, error) {
	r := s.current()
	settings := r.Settings
	settings.Models = maps.Clone(r.Models)
	settings.Overrides = maps.Clone(r.Overrides)
	settings.BaseURLs = maps.Clone(r.BaseURLs)
	settings.AllowedRoots = slices.Clone(r.AllowedRoots)
	settings.Limits, settings.PausedScopes = slices.Clone(r.Limits), slices.Clone(r.PausedScopes)
	return settings, r.err
}

// List describes every setting. Beside an error, which is Load's or else a
// limit that does not parse, it still returns them all.
func (s *Store) List() ([]Entry, error) {
	r := s.current()
	return slices.Clone(r.listed), r.LimitErr
}

// Get describes one setting. It fails for an unknown name, and like List.
func (s *Store) Get(name string) (Entry, error) {
	k, err := s.lookup(canonical(name))
	if err != nil {
		return Entry{}, err
	}
	r := s.current()
	if i := slices.IndexFunc(r.listed, func(e Entry) bool { return e.Key == k.name }); i >= 0 {
		return r.listed[i], r.LimitErr
	}
	return Entry{Key: k.name, Source: FromDefault, Help: k.help}, r.LimitErr
}

func (s *Store) current() *resolved {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.read() // under the lock, so that a slow reader cannot put older values in a memo
	if s.last == nil || in != s.seen || s.last.delayed {
		s.seen, s.last = in, s.resolve(in)
	}
	return s.last
}

func (s *Store) read() inputs {
	var environment strings.Builder
	for _, k := range s.keys() {
		for _, name := range k.variables {
			environment.WriteString(s.getenv(name))
			environment.WriteByte(0)
		}
	}
	environment.WriteString(s.projectDir())
	local, shared := s.dotEnvPath(FromDotEnvLocal), s.dotEnvPath(FromDotEnv)
	in := inputs{
		// A memo is written after its file, so it is read before it.
		fileMemo: s.readMemo(s.Path()), dotEnvLocalMemo: s.readMemo(local), dotEnvMemo: s.readMemo(shared),
		dotEnvLocal: readDotEnv(local), dotEnv: readDotEnv(shared),
		environment: environment.String(),
	}
	for _, backend := range providers.Descriptors() {
		if !backend.UsesProject && s.hasKey(string(backend.Name)) {
			in.storedKeys += " " + string(backend.Name)
		}
	}
	var err error
	if in.file, err = s.readFile(); err != nil {
		in.fileErr = err.Error()
	}
	return in
}

func (s *Store) readFile() (string, error) {
	data, err := os.ReadFile(s.Path())
	if errors.Is(err, fs.ErrNotExist) {
		if target, err := os.Readlink(s.Path()); err == nil {
			return "", fmt.Errorf("%s links to %s, which is missing: restore it or remove the link", s.Path(), target)
		}
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("cannot read the settings: %w", err)
	}
	return string(data), nil
}

func (s *Store) clientProjectDir() string { return variable(s.getenv("CLAUDE_PROJECT_DIR")) }

func (s *Store) projectDir() string { return cmp.Or(s.clientProjectDir(), s.workDir) }

func (s *Store) dotEnvPath(name Source) string { return filepath.Join(s.projectDir(), string(name)) }
