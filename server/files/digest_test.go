package files

import (
	"bytes"
	"io"
	"testing"
)

func TestEveryStretchOfAFileCountsInItsDigest(t *testing.T) {
	content, seen := make([]byte, 40<<20), map[string]bool{}
	for _, at := range []int{0, 8<<20 - 1, 8 << 20, 20 << 20, 30 << 20, 32 << 20, len(content) - 1} {
		content[at]++
		sum, err := Digest(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
		if err != nil || seen[sum] {
			t.Errorf("a change at %d went unseen (%v)", at, err)
		}
		seen[sum] = true
	}
}
