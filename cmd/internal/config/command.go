package config

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A command is a program and its arguments. Its text is a list in brackets, since an argument may hold any character.
type command []string

func commandOf(list []any) command {
	words := command{}
	for _, word := range list {
		words = append(words, format(word))
	}
	return words
}

func (c command) String() string {
	text, _ := json.Marshal(c) // strings always encode
	return string(text)
}

// parseCommand also takes plain words, where no shell would have read them otherwise.
func (s *Store) parseCommand(text string) (words command, err error) {
	var list struct{ Words command }
	switch {
	case !strings.HasPrefix(text, "[") && !strings.ContainsAny(text, "\"'|&;<>$`"):
		words = strings.Fields(text)
	case toml.Unmarshal([]byte("Words = "+text), &list) == nil:
		words = list.Words
	default:
		return nil, errors.New(`must be a list such as ["notify-me", "--urgent"]: it runs without a shell`)
	}
	if len(words) > 0 {
		words[0], err = expandTilde(words[0], s.getenv)
	}
	return words, err
}
