package history

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

const (
	// maxWalked bounds the search of one folder or project for a file that has moved.
	maxWalked = 20_000
	// maxDigests bounds the digests that a library remembers.
	maxDigests = 4096
)

// A Location is where a content is now. Its path is empty if that is not known.
type Location struct {
	usage.Place
	Modified time.Time
}

// A Finder looks for contents. It reads each folder once, so it is for one moment and one goroutine.
type Finder struct {
	// Project, if set, keeps the files of every other from being named.
	Project *string
	// Thorough also searches the whole of a file's project, and not only the folder that it was in.
	Thorough bool

	library *Library
	ledger  *usage.Ledger
	bySize  map[search]map[int64][]string
}

type search struct {
	dir  string
	deep bool
}

// NewFinder returns a finder for the owner.
func (l *Library) NewFinder(ledger *usage.Ledger) *Finder {
	return &Finder{library: l, ledger: ledger, bySize: map[search]map[int64][]string{}}
}

// Output finds an output. It reads no file that is untouched since it was saved or kept.
func (f *Finder) Output(ctx context.Context, o usage.Output) Location {
	at := usage.Place{Path: o.Path}
	if kept := o.KeptAt(); kept != "" {
		at = usage.Place{Path: kept, Kept: true}
	}
	// An output without a digest has only its size to be known by.
	if info, ok := statSized(at.Path, o.Bytes); ok && (o.Digest == "" || !f.Thorough && (at.Kept || !info.ModTime().After(o.At.Add(time.Millisecond)))) {
		return Location{at, info.ModTime()}
	}
	return f.Content(ctx, o.Content(), o.Project)
}

// Content finds a content that was in a project: in its place, among the kept copies, wherever it has been seen since, or nearby.
func (f *Finder) Content(ctx context.Context, c usage.Content, project string) Location {
	if c.Digest == "" {
		return Location{}
	}
	if found, ok := f.check(usage.Place{Path: c.Path}, c); ok {
		return found
	}
	places, _ := f.ledger.Places(ctx, c, f.Project) // without them, the folders are still searched
	for _, place := range places {
		if found, ok := f.check(place, c); ok {
			return found
		}
	}
	var searches []search
	if c.Path != "" {
		searches = append(searches, search{dir: filepath.Dir(c.Path)})
	}
	if f.Thorough && project != "" {
		searches = append(searches, search{project, true})
	}
	for _, s := range searches {
		for _, path := range f.list(s)[c.Bytes] {
			if found, ok := f.check(usage.Place{Path: path}, c); ok {
				return found
			}
		}
	}
	return Location{}
}

func (f *Finder) check(place usage.Place, c usage.Content) (Location, bool) {
	info, ok := statSized(place.Path, c.Bytes)
	if !ok || f.library.digestOf(fileState{place.Path, c.Bytes, info.ModTime().UnixNano()}, !f.Thorough) != c.Digest {
		return Location{}, false
	}
	place.Kept = f.library.files.IsKept(place.Path)
	return Location{place, info.ModTime()}, true
}

func statSized(path string, bytes int64) (fs.FileInfo, bool) {
	info, err := os.Stat(path)
	return info, err == nil && info.Mode().IsRegular() && info.Size() == bytes
}

func (f *Finder) list(s search) map[int64][]string {
	if listed, ok := f.bySize[s]; ok {
		return listed
	}
	listed, walked := map[int64][]string{}, 0
	_ = filepath.WalkDir(s.dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch walked++; {
		case walked > maxWalked:
			return fs.SkipAll
		case err != nil, walked == 1:
		case entry.IsDir() && (!s.deep || isToolFolder(entry.Name())):
			return fs.SkipDir
		case entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil {
				listed[info.Size()] = append(listed[info.Size()], path)
			}
		}
		return nil //nolint:nilerr // a folder that cannot be read holds no match
	})
	f.bySize[s] = listed
	return listed
}

func isToolFolder(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"node_modules", "vendor", "target"}, name)
}

// fileState tells a file from what was at its path before.
type fileState struct {
	path            string
	bytes, modified int64
}

// digestOf returns "" for a file that cannot be read.
func (l *Library) digestOf(state fileState, mayRecall bool) string {
	l.mu.Lock()
	digest, known := l.digests[state]
	l.mu.Unlock()
	if known && mayRecall {
		return digest
	}
	digest = files.DigestAt(state.path)
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.digests) >= maxDigests {
		clear(l.digests)
	}
	l.digests[state] = digest
	return digest
}
