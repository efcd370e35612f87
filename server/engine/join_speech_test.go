package engine

import (
	"io"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/media"
	"github.com/gemdeck/gemdeck/server/output"
)

func TestSpeechInPiecesIsJoined(t *testing.T) {
	out := output.NewStore(t.TempDir(), new(imaging.Gate), nil, nil).Writer(&call.Call{}, files.Scope{})
	got := &answer{}
	defer got.discard()
	sink := got.freshSink(out)
	for i, piece := range []string{string(media.WAVHeader(4, 16_000)) + "abcd", "efgh"} {
		_, _ = io.WriteString(sink(), piece)
		got.Media = append(got.Media, providers.Media{MIME: "audio/L16; codec=pcm; rate=16000", Slot: i})
	}
	var joined strings.Builder
	if err := joinSpeech(&joined, got); err != nil || joined.String() != string(media.WAVHeader(8, 16_000))+"abcdefgh" {
		t.Errorf("%q, %v", joined.String(), err)
	}
	got.Media[1].MIME = "audio/mpeg"
	if joinSpeech(io.Discard, got) == nil {
		t.Error("MP3 was taken for samples")
	}
}
