package providers

import (
	"cmp"
	"slices"
	"time"
)

// ThinkingLevel is how hard a model thinks before it answers. The zero value leaves it to the model.
type ThinkingLevel string

// The levels. No model has to offer all of them.
const (
	ThinkMinimal ThinkingLevel = "minimal"
	ThinkLow     ThinkingLevel = "low"
	ThinkMedium  ThinkingLevel = "medium"
	ThinkHigh    ThinkingLevel = "high"
	ThinkXHigh   ThinkingLevel = "xhigh"
)

// ThinkingLevels lists the levels, least first.
func ThinkingLevels() []ThinkingLevel {
	return []ThinkingLevel{ThinkMinimal, ThinkLow, ThinkMedium, ThinkHigh, ThinkXHigh}
}

// effort ranks the level that a request gets, from 0. An unknown model is taken to think a fair amount.
func (m *Model) effort(level ThinkingLevel) int {
	if m == nil {
		level = cmp.Or(level, ThinkMedium)
	} else {
		level = cmp.Or(level, m.DefaultThinking)
	}
	return max(slices.Index(ThinkingLevels(), level), 0)
}

// OutputCap returns a limit on output tokens that leaves room for an answer of
// the given length after the model's thoughts, which count against it too.
func (m *Model) OutputCap(answerTokens int, level ThinkingLevel) int {
	const thoughtsPerLevel = 8192
	room := answerTokens + m.effort(level)*thoughtsPerLevel
	if m != nil && m.MaxOutputTokens > 0 {
		return min(room, m.MaxOutputTokens)
	}
	return room
}

// Timeout returns how long to wait for an answer in words.
func (m *Model) Timeout(level ThinkingLevel) time.Duration {
	switch effort := m.effort(level); {
	case effort == 0:
		return 2 * time.Minute
	case m != nil && m.Slow:
		return 20 * time.Minute
	case effort == 1:
		return 5 * time.Minute
	}
	return 10 * time.Minute
}
