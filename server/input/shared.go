package input

import (
	"sync"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/files"
)

// maxShared bounds the pictures that stay ready. Those that all rows use come first.
const maxShared = 32

// Shared readies a picture once for all the rows of a list, which send it to one model.
type Shared struct {
	// Scratch outlasts the rows.
	Scratch *files.Scratch

	mu    sync.Mutex
	parts map[string]*sharedPart
}

type sharedPart struct {
	sync.Mutex
	providers.Part
}

// part returns what load makes of a source, with l or in an earlier call. A failure is not remembered.
func (s *Shared) part(l Loader, source string, load func(Loader) (providers.Part, error)) (_ providers.Part, err error) {
	shared := s.find(source)
	if shared == nil {
		return load(l)
	}
	shared.Lock()
	defer shared.Unlock()
	if shared.Data == nil {
		l.Scratch = s.Scratch
		shared.Part, err = load(l)
	}
	return shared.Part, err
}

func (s *Shared) find(source string) *sharedPart {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parts == nil {
		s.parts = map[string]*sharedPart{}
	}
	if s.parts[source] == nil && len(s.parts) < maxShared {
		s.parts[source] = &sharedPart{}
	}
	return s.parts[source]
}
