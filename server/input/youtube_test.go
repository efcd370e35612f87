package input

import (
	"strings"
	"testing"
)

func FuzzYouTubeLink(f *testing.F) {
	f.Add("youtu.be/abc?t=1")
	f.Add("https://youtube.com/watch?v=a%26b")
	f.Fuzz(func(t *testing.T, source string) {
		link, isYouTube, err := youTubeLink(source)
		if id, ok := strings.CutPrefix(link, "https://www.youtube.com/watch?v="); isYouTube && err == nil && (!ok || id == "" || strings.ContainsAny(id, "&#/ ")) {
			t.Errorf("%q", link)
		}
	})
}
