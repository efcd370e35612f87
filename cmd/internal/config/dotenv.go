package config

import (
	"os"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDotEnvBytes = 1 << 20

// readDotEnv returns "" for anything but a readable file of a plausible size:
// .env is also a common name for a Python environment or a secrets manager's pipe.
func readDotEnv(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxDotEnvBytes {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

// parseDotEnv reads each line by itself, so that one meant for another program
// cannot hide ours. Nothing is expanded: a repository must not be able to copy
// a secret into a value that is sent out, and a budget of $5 is not a variable.
func parseDotEnv(content string) map[string]string {
	const dollar = "\x00" // hides $ from godotenv, which always expands it
	values := map[string]string{}
	for line := range strings.FieldsFuncSeq(decodeText(content), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		parsed, err := godotenv.Unmarshal(strings.ReplaceAll(line, "$", dollar))
		if name, raw, ok := strings.Cut(line, "="); err != nil && ok {
			// The setting refuses the raw text, so a mistyped budget is not taken for none.
			parsed = map[string]string{strings.TrimSpace(strings.TrimPrefix(name, "export ")): raw}
		}
		for name, value := range parsed {
			values[strings.ToUpper(name)] = strings.ReplaceAll(value, dollar, "$")
		}
	}
	return values
}

// decodeText drops a byte order mark, and decodes the UTF-16 that one announces.
func decodeText(content string) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), content)
	return text
}
