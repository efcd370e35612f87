// Package input loads what a call is given: pictures, sound, video and
// documents. It checks them and readies them for a model, and spends nothing.
package input

import (
	"context"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

// Loader opens the inputs of one call.
type Loader struct {
	Scope files.Scope
	Gate  *imaging.Gate
	// Scratch holds pictures that are ready for a model.
	Scratch *files.Scratch
	// Shared is set for the rows of a list.
	Shared *Shared
	Warn   func(format string, args ...any)
}

// Blame blames the input, unless the call was cancelled while it loaded.
func Blame(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return call.Invalid("%v", err)
}
