package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func testFields() []Field {
	return []Field{{"parts.*.blob.data", Base64}, {"parts.*.url", DataURL}, {"parts.*.signature", Unused}}
}

// replaceFields rewrites the test fields of a parsed document.
func replaceFields(document any, path string, replace func(FieldKind, string) string) any {
	switch v := document.(type) {
	case map[string]any:
		for key, child := range v {
			v[key] = replaceFields(child, path+"."+strings.NewReplacer(".", "?", "*", "?").Replace(key), replace)
		}
	case []any:
		for i, child := range v {
			v[i] = replaceFields(child, path+".*", replace)
		}
	case string:
		for _, field := range testFields() {
			if strings.EqualFold(path, "."+field.Path) {
				return replace(field.Kind, v)
			}
		}
	}
	return document
}

// parseWith parses a document with encoding/json and puts medium(base64) in place of each medium.
func parseWith(document []byte, medium func(string) string) (any, error) {
	var parsed any
	err := json.Unmarshal(document, &parsed)
	return replaceFields(parsed, "", func(kind FieldKind, text string) string {
		head, data, _ := strings.Cut(text, ",")
		switch lower := strings.ToLower(head); {
		case kind == Unused:
			return ""
		case kind == Base64:
			return medium(text)
		case len(head) < len(text) && strings.HasPrefix(lower, "data:") && strings.HasSuffix(lower, ";base64"):
			return head + "," + medium(data)
		}
		return text
	}), err
}

type failer interface{ Fatalf(string, ...any) }

// checkLift compares the Lifter with encoding/json and encoding/base64. It
// returns the Lifter's error for a document that they accept.
func checkLift(t failer, document []byte, body io.Reader) error {
	var media []*bytes.Buffer
	lifter := Lifter{Fields: testFields(), Sink: func() io.Writer {
		media = append(media, new(bytes.Buffer))
		return media[len(media)-1]
	}}
	rest, liftErr := lifter.Lift(body)
	sound := true
	want, err := parseWith(document, func(text string) string {
		text = strings.NewReplacer("-", "+", "_", "/", "\n", "", "\r", "").Replace(text)
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
		sound = sound && err == nil
		return string(data)
	})
	switch {
	case err != nil || !sound && liftErr != nil:
		return nil //nolint:nilerr // a document that either reference refuses proves nothing
	case !sound:
		t.Fatalf("accepted bad base64 in %s", document)
	case liftErr != nil:
		return liftErr
	}
	got, err := parseWith(rest, func(text string) string {
		marker, _ := base64.StdEncoding.DecodeString(text)
		if m, ok := lifter.Media("", marker); ok {
			return media[m.Slot].String()
		}
		return text
	})
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%s\nbecame %s (%v)", document, rest, err)
	}
	return nil
}

// speller writes JSON in every spelling that the grammar allows.
type speller struct{ *rand.Rand }

func (s speller) pick(choices ...string) string { return choices[s.IntN(len(choices))] }
func (s speller) space() string                 { return s.pick("", "", " ", "\r\n\t ") }

func (s speller) quote(text string) string {
	var out strings.Builder
	oneIn := []int{1, 3, 50, 1 << 30}[s.IntN(4)]
	for _, c := range text {
		switch escape := s.IntN(oneIn) == 0; {
		case escape && c == '/':
			out.WriteString(`\/`)
		case escape:
			fmt.Fprintf(&out, s.pick(`\u%04x`, `\u%04X`), c)
		case strings.ContainsRune("\"\\\r\n", c):
			out.WriteString(strings.NewReplacer("\"", `\"`, `\`, `\\`, "\r", `\r`, "\n", `\n`).Replace(string(c)))
		default:
			out.WriteRune(c)
		}
	}
	return s.space() + `"` + out.String() + `"` + s.space()
}

func (s speller) object(pairs ...string) string {
	var members []string
	for pair := range slices.Chunk(pairs, 2) {
		members = append(members, s.quote(pair[0])+":"+pair[1])
	}
	s.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return s.space() + "{" + strings.Join(members, ",") + "}" + s.space()
}

func (s speller) medium() string {
	size := []int{0, 30, 3070, writeSize - 2}[s.IntN(4)] + s.IntN(5)
	encodings := []*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawStdEncoding, base64.RawURLEncoding}
	text := encodings[s.IntN(4)].EncodeToString(noise(size, s.Uint64()))
	cut := s.IntN(len(text) + 1)
	return text[:cut] + s.pick("", "\r\n") + text[cut:]
}

func noise(size int, seed uint64) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

func (s speller) document() string {
	decoy := s.object("blob", s.object("data", `"not base64!"`), "url", `"data:;base64,!"`)
	parts := []string{`"blob"`, "[" + decoy + "]", "{}", "null"}
	for range s.IntN(3) {
		parts = append(parts, s.object(
			s.pick("blob", "Blob"), s.object("data", s.quote(s.medium()), "type", `"data"`, "inner", decoy),
			"url", s.quote(s.pick("data:image/png;base64,"+s.medium(), "https://example.com/a,b", "data:,é", "")),
			"signature", s.quote(`x"\`), "text", s.quote(`é"blob":{"data":"AAAA"}]\`), "data", "1e3"))
	}
	s.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	return s.object("parts", "["+strings.Join(parts, ",")+"]", "other", s.object("parts", "["+decoy+"]"), "parts.*", decoy)
}

func TestLiftAgreesWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		document := []byte(speller{rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))}.document())
		if !json.Valid(document) {
			t.Fatalf("the test wrote invalid JSON: %s", document)
		}
		var reads []io.Reader
		for chunk := range slices.Chunk(document, rapid.IntRange(5, 2*readSize).Draw(t, "read size")) {
			reads = append(reads, bytes.NewReader(chunk))
		}
		if err := checkLift(t, document, io.MultiReader(reads...)); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzLift(f *testing.F) {
	f.Add([]byte(`{"parts":[{"blob":{"d\u0061ta":"QU\/D\u0041A=="},"url":"data:a;base64,-_8","signature":"\""}]}`))
	f.Add([]byte(`{"parts":[{"blob":{"data":"` + strings.Repeat("QUJD", 40) + `"}}]}`))
	f.Fuzz(func(t *testing.T, document []byte) {
		// A repeated key can hide bad base64 from encoding/json, so that error proves nothing here.
		if err := checkLift(t, document, iotest.OneByteReader(bytes.NewReader(document))); err != nil && !strings.Contains(err.Error(), "base64") {
			t.Fatal(err)
		}
	})
}

func TestLiftRefusesEveryByteThatIsNotBase64(t *testing.T) {
	for c := range 256 {
		for _, at := range []int{0, 17, 63, 197} {
			data := bytes.Repeat([]byte("A"), 200)
			data[at] = byte(c)
			_, err := (&Lifter{Fields: []Field{{"data", Base64}}}).Lift(strings.NewReader(`{"data":"` + string(data) + `"}`))
			letter := strings.IndexByte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_", byte(c)) >= 0
			if letter != (err == nil) {
				t.Fatalf("byte %#x at %d: %v", c, at, err)
			}
		}
	}
}

func TestLiftRefusesDamagedReplies(t *testing.T) {
	for name, document := range map[string]string{
		"cut in a medium":  `{"parts":[{"blob":{"data":"QUJD`,
		"cut in an escape": `{"parts":[{"blob":{"data":"QUJD\u00`,
		"inner padding":    `{"parts":[{"blob":{"data":"QQ==QUJD"}}]}`,
		"a lone letter":    `{"parts":[{"blob":{"data":"QUJDQ"}}]}`,
		"a page":           "<html>",
		"too deep":         strings.Repeat("[", maxDepth+1),
		"too much text":    `"` + strings.Repeat("x", maxRemainder) + `"`,
	} {
		if _, err := (&Lifter{Fields: testFields()}).Lift(strings.NewReader(document)); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func TestSpliceAgreesWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var splicer Splicer
		var plain, marked []any
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 60_000), 0, 12).Draw(t, "sizes") {
			data, text := noise(size, uint64(i)), rapid.String().Draw(t, "text")
			plain, marked = append(plain, text, data), append(marked, text, splicer.Marker(section(data)))
		}
		slices.Reverse(plain)
		slices.Reverse(marked)
		want, _ := json.Marshal(plain)
		document, _ := json.Marshal(marked)
		var request http.Request
		if err := splicer.SetBody(&request, document); err != nil {
			t.Fatal(err)
		}
		again, _ := request.GetBody()
		for _, body := range []io.Reader{request.Body, again} {
			if got, err := io.ReadAll(body); err != nil || !bytes.Equal(got, want) || request.ContentLength != int64(len(want)) {
				t.Fatalf("%d bytes, announced as %d, want %d (%v)", len(got), request.ContentLength, len(want), err)
			}
		}
	})
}

func TestSpliceFailsWhenAFileShrinks(t *testing.T) {
	var splicer Splicer
	document, _ := json.Marshal(splicer.Marker(io.NewSectionReader(strings.NewReader("short"), 0, 100)))
	var request http.Request
	if err := splicer.SetBody(&request, document); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(request.Body); err == nil {
		t.Error("a cut file was sent as if whole")
	}
}

func BenchmarkLift(b *testing.B) {
	plain := `{"data":"` + base64.StdEncoding.EncodeToString(noise(12<<20, 1)) + `"}`
	for name, document := range map[string]string{"plain": plain, "escaped": strings.ReplaceAll(plain, "/", `\/`)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(document)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := (&Lifter{Fields: []Field{{"data", Base64}}}).Lift(strings.NewReader(document)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
