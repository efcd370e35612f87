package server

import (
	"strings"
	"testing"
	"time"
)

func TestASessionNeedsNothingKeptByTheServer(t *testing.T) {
	session := newHost(t, time.Minute).openSession("returning")
	restarted := newHost(t, time.Minute)
	restarted.post(t.Context(), session, `"id":1,"method":"tools/call","params":{"name":"generate_text","arguments":{"prompt":"hello"}}`)
	if stats, _ := restarted.post(t.Context(), session, `"id":2,"method":"tools/call","params":{"name":"get_usage_stats"}`); !strings.Contains(stats, "returning") {
		t.Errorf("the client is not named in %s", stats)
	}
	if answer, _ := restarted.post(t.Context(), "made-up", `"id":3,"method":"ping"`); !strings.Contains(answer, "Invalid session") {
		t.Errorf("an id of no session gave %s", answer)
	}
}

func TestAnOversizedPostIsRefusedByItsID(t *testing.T) {
	h := newHost(t, time.Minute)
	answer, _ := h.post(t.Context(), h.openSession("tester"), `"method":"tools/call","params":{"name":"analyze_image","arguments":`+tooManyValues()+`},"id":41`)
	if !strings.Contains(answer, `"id":41`) || !strings.Contains(answer, "INVALID_INPUT") {
		t.Errorf("got %.300s", answer)
	}
}
