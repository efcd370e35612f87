package cli

import (
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/cmd/internal/term"
)

func TestNoticesWaitUntilTheScreenIsFree(t *testing.T) {
	var stderr strings.Builder
	out := &printer{Streams: &term.Streams{Err: &stderr}}
	release := out.holdNotices()
	out.notice("failed")
	out.notice("failed")
	if stderr.Len() > 0 {
		t.Errorf("%q was printed over the dashboard", &stderr)
	}
	release()
	if out.notice("later"); stderr.String() != "failed\nlater\n" {
		t.Errorf("got %q", &stderr)
	}
}
