package engine

import (
	"fmt"
	"io"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/output"
)

// maxExcerpt bounds the model's words where a result or an error quotes them.
const maxExcerpt = 2000

// answer is a reply with the media that came in it.
type answer struct {
	providers.Reply
	spools []*files.Spool
}

// freshSink drops the media of any earlier attempt, and returns a sink whose spools belong to the answer.
func (a *answer) freshSink(out output.Writer) providers.Sink {
	a.discard()
	return func() io.Writer {
		a.spools = append(a.spools, out.NewReplySpool())
		return a.spools[len(a.spools)-1]
	}
}

// media returns the spools of the reply's media, in order.
func (a *answer) media() []*files.Spool {
	spools := make([]*files.Spool, len(a.Media))
	for i, medium := range a.Media {
		spools[i] = a.spools[medium.Slot]
	}
	return spools
}

func (a *answer) last() *files.Spool { return a.spools[a.Media[len(a.Media)-1].Slot] }

func (a *answer) discard() {
	for _, spool := range a.spools {
		spool.Discard()
	}
	a.spools = nil
}

func excerpt(words string) string {
	return fmt.Sprintf("%.*s", maxExcerpt, strings.TrimSpace(words))
}

// refusal explains a reply that lacks what was asked for, in the model's own words.
func refusal(code call.Code, lacking string, reply providers.Reply) error {
	message := "the model returned no " + lacking
	if code == call.ContentBlocked {
		message = "the request was blocked"
	}
	if reply.Reason != "" {
		message += " (" + excerpt(reply.Reason) + ")"
	}
	if words := excerpt(reply.Text); words != "" {
		message += ". It said: " + words + "\n"
	} else {
		message += ". "
	}
	return call.Errorf(code, "%sChange the prompt or the inputs before trying again", message)
}
