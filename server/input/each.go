package input

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// IsFetchedByService reports whether a source is an address whose content gemdeck never sees.
func IsFetchedByService(source string) bool {
	_, isYouTube, _ := youTubeLink(strings.TrimSpace(source))
	return isYouTube || InCloudStorage(source)
}

// kindByName judges a file by its extension. It returns "" for one that no model reads.
func kindByName(name string) providers.Modality {
	ext := strings.ToLower(filepath.Ext(name))
	if _, isYouTube, _ := youTubeLink(name); isYouTube || ext == ".mkv" {
		return providers.Video
	}
	if _, isPicture := imaging.FormatOf(ext); isPicture {
		return providers.Image
	}
	return findFormat(func(f mediaFormat) bool { return slices.Contains(f.extensions, strings.TrimPrefix(ext, ".")) }).kind
}

// ExpandKind lists the files of one kind that folders, globs and single sources stand for, each once.
// Videos have sound too. Without a kind, it is that of the files, which must have only one.
func (l Loader) ExpandKind(kind providers.Modality, patterns []string) (_ providers.Modality, sources []string, err error) {
	if kind == "" {
		if kind, err = l.kindIn(patterns); err != nil {
			return "", nil, err
		}
	}
	if slices.ContainsFunc(patterns, func(p string) bool { return strings.HasPrefix(strings.ToLower(p), "data:") }) {
		return "", nil, call.Invalid("each names an answer after its file, so it takes no data URI")
	}
	seen := map[string]bool{}
	for _, pattern := range patterns {
		found, err := l.expandFor(kind, pattern)
		if err != nil {
			return "", nil, err
		}
		for _, source := range found {
			if !seen[source] {
				seen[source], sources = true, append(sources, source)
			}
		}
	}
	return kind, sources, nil
}

func (l Loader) expandFor(kind providers.Modality, pattern string) ([]string, error) {
	if kind == providers.Image {
		return l.expandOne(pattern)
	}
	found, err := l.Scope.Expand(pattern, func(name string) bool {
		own := kindByName(name)
		return own == kind || own == providers.Video && kind == providers.Audio
	})
	if err != nil {
		return nil, call.Invalid("%v", err)
	}
	if len(found) == 0 {
		return nil, call.Invalid("no %s files (%s) found in %s; a folder's subfolders are searched only by a glob with **", kind, ExtensionsOf(kind), pattern)
	}
	return found, nil
}

func (l Loader) kindIn(patterns []string) (kind providers.Modality, err error) {
	var example string
	for _, pattern := range patterns {
		found, err := l.Scope.Expand(pattern, func(name string) bool { return kindByName(name) != "" })
		if err != nil {
			return "", call.Invalid("%v", err)
		}
		for _, source := range found {
			switch own := kindByName(source); {
			case kind == "":
				kind, example = own, source
			case own != kind && own != "":
				return "", call.Invalid("%s and %s are different kinds of media, and each takes one; give a glob such as '*%s'", example, source, filepath.Ext(example))
			}
		}
	}
	if kind == "" {
		return "", call.Invalid("no pictures, sound, videos or PDFs found in %s", patterns[0])
	}
	return kind, nil
}
