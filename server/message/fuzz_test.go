package message

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzOutline(f *testing.F) {
	f.Add([]byte(`{"method":"tools/call","params":{"id":"\"}[",  "a":[1,{}]},"id":"x\\"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		got := Of(line)
		var want Message
		if len(line) >= maxOutline || json.Unmarshal(line, &want) != nil || bytes.ContainsAny(want.ID, "[{") {
			return
		}
		if got.Method != want.Method || !bytes.Equal(got.ID, want.ID) {
			t.Errorf("got %q and %s, want %q and %s", got.Method, got.ID, want.Method, want.ID)
		}
	})
}
