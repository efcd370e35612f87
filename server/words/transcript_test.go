package words

import (
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
)

func TestATranscriptHasALineForEachTurnAndEachLongStretch(t *testing.T) {
	at := func(seconds time.Duration, text string) providers.Word {
		return providers.Word{Text: text, Start: seconds * time.Second}
	}
	got := writeTranscript([]providers.Segment{
		{Speaker: "spk_7", Text: "We ship. Then, rest. Agreed?", Words: []providers.Word{at(0, "We"), at(1, "ship"), at(9, "Then"), at(31, "rest"), at(65, "Agreed")}},
		{Speaker: "spk_2", Text: "Yes.", Start: 3700 * time.Second},
		{Speaker: "spk_7", Text: "Good.", Start: 3701 * time.Second},
	})
	if want := "[00:00] Speaker 1: We ship. Then, rest.\n[01:05] Speaker 1: Agreed?\n[1:01:40] Speaker 2: Yes.\n[1:01:41] Speaker 1: Good.\n"; got != want {
		t.Errorf("got %q", got)
	}
}
