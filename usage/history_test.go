package usage

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func openHistory(t testing.TB, now func() time.Time) *Ledger {
	l, err := OpenWith(t.Context(), filepath.Join(t.TempDir(), "gemdeck.db"), Options{Now: now})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func saveEntries(t testing.TB, l *Ledger, entries ...Entry) {
	t.Helper()
	if err := l.SaveEntries(t.Context(), entries...); err != nil {
		t.Fatal(err)
	}
}

// onDisk returns the bytes of the ledger and its side files, while it is open.
func onDisk(l *Ledger) []byte {
	var all []byte
	paths, _ := filepath.Glob(l.path + "*")
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		all = append(all, content...)
	}
	return all
}

func TestForgottenAndExpiredEntriesLeaveNoBytes(t *testing.T) {
	var days atomic.Int64
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	l := openHistory(t, func() time.Time { return start.AddDate(0, 0, int(days.Load())) })
	random := rand.New(rand.NewPCG(1, 2))
	secrets := make([]string, 400)
	var entries []Entry
	for i := range secrets {
		secrets[i] = fmt.Sprintf("%016x", random.Uint64())
		prompt := secrets[i] + strings.Repeat(" fox "+secrets[i], random.IntN(random.IntN(40)+1))
		entries = append(entries, Entry{
			Group: fmt.Sprint(i), At: start.AddDate(0, 0, i/100), KeepDays: 10, Prompt: prompt, Arguments: prompt, Answer: secrets[i],
			Inputs: []Input{{Source: secrets[i] + ".png"}},
		})
	}
	for some := range slices.Chunk(entries, 20) {
		saveEntries(t, l, some...)
	}
	gone := map[int]bool{}
	wantOnlyTheRest := func(after string, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		disk := onDisk(l)
		for i, secret := range secrets {
			// The index leaves out the start that a word shares with the one before.
			if found := bytes.Contains(disk, []byte(secret[5:])); found == gone[i] {
				t.Fatalf("after %s, entry %d is on the disk: %t", after, i+1, found)
			}
		}
	}
	for _, i := range random.Perm(60)[:5] {
		gone[200+i] = true
		wantOnlyTheRest("forgetting one", l.ForgetEntry(t.Context(), int64(201+i)))
	}

	days.Store(10)
	wantOnlyTheRest("lengthening the setting", l.ExpireEntries(t.Context(), 30))
	for i := range 100 {
		gone[i] = true
	}
	wantOnlyTheRest("expiring with history off", l.ExpireEntries(t.Context(), 0))
	for i := range 200 {
		gone[i] = true
	}
	wantOnlyTheRest("shortening the setting", l.ExpireEntries(t.Context(), 9))

	for i := range secrets {
		gone[i] = true
	}
	n, err := l.ForgetEntries(t.Context())
	if wantOnlyTheRest("forgetting all", err); n != 195 || bytes.Contains(onDisk(l), []byte("fox")) {
		t.Errorf("forgot %d, want 195 and no word left", n)
	}
	if err := l.ForgetEntry(t.Context(), 1); !errors.Is(err, ErrNotFound) {
		t.Errorf("forgetting twice gave %v", err)
	}
}

// Scattered deletions make SQLite move the rows that stay, and it leaves copies behind.
func TestRowThatWasMovedLeavesNoCopy(t *testing.T) {
	l, random := openHistory(t, nil), rand.New(rand.NewPCG(7, 9))
	entries := make([]Entry, 3000)
	for i := range entries {
		secret := fmt.Sprintf("%016x", random.Uint64())
		entries[i] = Entry{
			Group: fmt.Sprint(i), Prompt: secret + strings.Repeat(" x", random.IntN(random.IntN(600)+1)) + " " + secret, Inputs: []Input{{Source: secret}},
		}
	}
	saveEntries(t, l, entries...)
	const lastRound = 4
	for round := range int64(lastRound + 1) {
		if _, err := l.forget(t.Context(), `(id*id*7919 + id/3) % 11 = ?`, round); err != nil {
			t.Fatal(err)
		}
	}
	disk := onDisk(l)
	for i, e := range entries {
		if id := i + 1; (id*id*7919+id/3)%11 <= lastRound && bytes.Contains(disk, []byte(e.Prompt[5:16])) {
			t.Errorf("entry %d is still on the disk", id)
		}
	}
	if found, err := l.FindEntries(t.Context(), EntryQuery{Words: "x", Limit: 3000}); err != nil || len(found) < 1400 || l.Check(t.Context()) != nil {
		t.Errorf("%d entries can still be found: %v, %v", len(found), err, l.Check(t.Context()))
	}
}

func TestSearchTakesWordsAsTyped(t *testing.T) {
	l := openHistory(t, nil)
	saveEntries(t, l,
		Entry{Group: "1", Project: "/a", Prompt: "A red Fox at the Café, 16:9"},
		Entry{Group: "2", Project: "/b", Prompt: "雪の中の赤い狐 and a fox", Inputs: []Input{{Source: "/photos/hero_shot.png"}}},
		Entry{Group: "3", Prompt: `"NOT" a dog`})
	for words, want := range map[string][]int64{
		"": {3, 2, 1}, "FOX": {2, 1}, "fo re": {1}, "cafe": {1}, "16:9": {1}, "赤い狐": {2}, "狐赤": nil, "shot": {2}, "hero_shot.png": {2},
		`"not`: {3}, "fox OR dog": nil, "*": nil, "prompt:": nil, "saved": nil,
	} {
		found, err := l.FindEntries(t.Context(), EntryQuery{Words: words, Limit: 10})
		var got []int64
		for _, e := range found {
			got = append(got, e.ID)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q found %v, %v; want %v", words, got, err, want)
		}
	}
}

func TestVariationsStayTogetherInOrder(t *testing.T) {
	l := openHistory(t, nil)
	err := l.AddOutputs(t.Context(), []Output{
		{Group: "a", Path: "/fox-10.png"}, {Group: "b", Path: "/100%.png"}, {Group: "a", Path: "/fox-2.png"}, {Group: "a", Path: "/fox-1.png"},
	})
	if err != nil {
		t.Fatal(err)
	}
	saveEntries(t, l, Entry{Group: "a", Prompt: "a sleeping animal"})
	for words, want := range map[string]string{"": "/100%.png /fox-1.png /fox-2.png /fox-10.png", "sleep OX-2": "/fox-2.png", "%": "/100%.png"} {
		page, total, err := l.FindOutputs(t.Context(), OutputQuery{Words: words, Limit: 10})
		var got []string
		for _, o := range page {
			got = append(got, o.Path)
		}
		if err != nil || total != len(page) || strings.Join(got, " ") != want {
			t.Errorf("%q found %v of %d, %v; want %s", words, got, total, err, want)
		}
	}
}

// BenchmarkHistory searches 100,000 entries of 25 words, a tenth of them with a picture.
func BenchmarkHistory(b *testing.B) {
	l := openHistory(b, nil)
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := []string{"a", "the", "with", "lighthouse"}
	for len(vocabulary) < 20_000 {
		word := make([]byte, 3+random.IntN(7))
		for i := range word {
			word[i] = byte('a' + random.IntN(26))
		}
		vocabulary = append(vocabulary, string(word))
	}
	vocabulary[200] = "fox"
	commonFirst := rand.NewZipf(random, 1.1, 2, uint64(len(vocabulary)-1))
	entry := func(i int) Entry {
		words := make([]string, 25)
		for w := range words {
			words[w] = vocabulary[commonFirst.Uint64()]
		}
		prompt := strings.Join(words, " ")
		return Entry{Group: fmt.Sprint(i), KeepDays: 90, Project: fmt.Sprint("/src/project", i%7), Tool: "generate_image", Prompt: prompt, Arguments: prompt}
	}
	for first := 0; first < 100_000; first += 2000 {
		var entries []Entry
		var outputs []Output
		for i := first; i < first+2000; i++ {
			if entries = append(entries, entry(i)); i%10 == 0 {
				outputs = append(outputs, Output{
					Group: fmt.Sprint(i), Tool: "generate_image", Model: "gemini-nano-banana-2.1", Format: "jpeg",
					Path: fmt.Sprintf("/home/me/.gemdeck/outputs/20270104-%06d-2seqsrnn.jpg", i), Digest: fmt.Sprintf("%064x", i),
				})
			}
		}
		if err := l.AddOutputs(b.Context(), outputs); err != nil {
			b.Fatal(err)
		}
		saveEntries(b, l, entries...)
	}
	measure := func(name string, do func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := do(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, words := range []string{"f", "fox", "the", "lighthouse", "the fox", "zzzzzz"} {
		measure("entries/"+words, func() error {
			_, err := l.FindEntries(b.Context(), EntryQuery{Words: words, Limit: 50})
			return err
		})
		measure("outputs/"+words, func() error {
			_, _, err := l.FindOutputs(b.Context(), OutputQuery{Words: words, Limit: 140})
			return err
		})
	}
	next := 100_000
	measure("save", func() error { next++; return l.SaveEntries(b.Context(), entry(next)) })
	measure("forget", func() error { next--; return l.ForgetEntry(b.Context(), int64(next)) })
}
