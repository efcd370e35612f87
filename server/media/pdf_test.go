package media

import (
	"compress/zlib"
	"io"
	"strings"
	"testing"
)

func objectStream(lineEnd, objects string) string {
	var packed strings.Builder
	w := zlib.NewWriter(&packed)
	_, _ = io.WriteString(w, objects)
	_ = w.Close()
	return "7 0 obj\n<</Type/ObjStm\n/Filter/FlateDecode>>stream" + lineEnd + packed.String() + "\nendstream\nendobj\n"
}

func pagesIn(pdf string) int {
	return CountPages(io.NewSectionReader(strings.NewReader(pdf), 0, int64(len(pdf))))
}

func TestPagesAreCountedOrUnknown(t *testing.T) {
	const page, tree = "<</Type /Page\r\n/Parent 2 0 R>>", "<</Type/Pages/PageMode/UseNone>>"
	packed := objectStream("\n", tree+strings.Repeat("<</Type/Page>>", 3000))
	for name, c := range map[string]struct {
		pdf  string
		want int
	}{
		"plain":     {tree + page + strings.Repeat("x", 10_000) + page, 2},
		"packed":    {page + packed + objectStream("\r\n", page) + page, 3003},
		"encrypted": {page + "<</Type/ObjStm>>stream\n\x9f\x03\xc1\nendstream", 0},
		"cut short": {page + packed[:len(packed)-30], 0},
		"no pages":  {tree, 0},
	} {
		if got := pagesIn("%PDF-1.7\n" + c.pdf); got != c.want {
			t.Errorf("%s: %d pages, want %d", name, got, c.want)
		}
	}
}

func FuzzCountPages(f *testing.F) {
	f.Add("<</Type/Page>>" + objectStream("\n", "<</Type/Page/ObjStm >>"))
	f.Fuzz(func(t *testing.T, pdf string) {
		if !strings.Contains(pdf, "/ObjStm") && pagesIn(pdf) > strings.Count(pdf, "/Page") {
			t.Error("pages came from nowhere")
		}
	})
}

func TestOnlyAPasswordToOpenLocksAPDF(t *testing.T) {
	for _, revision := range []string{"r2", "r3", "r4", "r5", "r6"} {
		if !NeedsPassword(section(sample(t, "locked-"+revision+".pdf"))) {
			t.Errorf("%s opens without its password", revision)
		}
		if NeedsPassword(section(sample(t, "restricted-"+revision+".pdf"))) {
			t.Errorf("%s is locked by an owner's password", revision)
		}
	}
	if NeedsPassword(section([]byte("%PDF-1.7\n(a page about /Encrypt and /Standard) trailer <</Root 1 0 R>>"))) {
		t.Error("words lock a PDF")
	}
}

func TestADictionaryHasItsOwnValues(t *testing.T) {
	d := parseDictionary([]byte("<</CF<</StdCF<</Length 16>>>>/Filter/Standard/Length 128/U(a(b)\\)\\\\\\0011\\n\\\r\nz)/ID[<61 62><63>]/P -4>>"))
	if d.number("Length") != 128 || d.number("P") != -4 || string(d["U"]) != "a(b))\\\x011\nz" || string(d["ID"]) != "ab" {
		t.Errorf("%q", d)
	}
}
