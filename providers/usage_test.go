package providers

import "testing"

func TestAPictureOfNextToNoTokensHasNoKnownCost(t *testing.T) {
	for tokens, implausible := range map[int64]bool{1: true, 747: false} {
		reply := Reply{Media: []Media{{MIME: "image/png"}}, Usage: &Usage{Input: 10, OutputImage: tokens}}
		if reply.DropImplausibleUsage(nil); reply.ImplausibleUsage != implausible {
			t.Errorf("%d tokens: %+v", tokens, reply)
		}
	}
}
