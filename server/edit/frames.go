package edit

import (
	"context"
	"image"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

// frameSources lists the pictures to combine, in order, without the sheet that an earlier run left at destination.
func (e Editor) frameSources(ctx context.Context, patterns []string, destination string, layout imaging.Layout) (sources []string, err error) {
	isDestination := func(source string) bool { return e.out.Names(destination, source) }
	for _, pattern := range patterns {
		found, err := e.in.Expand(pattern)
		if err != nil {
			return nil, err
		}
		if !isDestination(pattern) { // nobody asked for it by name
			found = slices.DeleteFunc(found, isDestination)
		}
		if sources = append(sources, found...); len(sources) > maxComposed+1 {
			return nil, call.Invalid("give from 2 to %d images, not %d or more", maxComposed, len(sources))
		}
	}
	if i := slices.IndexFunc(sources, isDestination); i >= 0 && e.isEarlierResult(ctx, sources, i, layout) {
		e.call.Warn("%s is the result of an earlier run, and was left out", sources[i])
		sources = slices.Delete(sources, i, i+1)
	}
	if len(sources) < 2 || len(sources) > maxComposed {
		return nil, call.Invalid("give from 2 to %d images, not %d", maxComposed, len(sources))
	}
	if sortSeries(sources) {
		e.call.Warn("the numbered files were given in a shell's order (1, 10, 2), and were put in order of number")
	}
	return sources, nil
}

// isEarlierResult tells a sheet that a shell's glob took in from a picture that is being added to, which comes first.
func (e Editor) isEarlierResult(ctx context.Context, sources []string, i int, layout imaging.Layout) bool {
	quiet := e.in
	quiet.Warn = func(string, ...any) {}
	all, err := quiet.OpenImages(ctx, sources...)
	if err != nil {
		return false // it is reported when they are opened for use
	}
	defer all.Close()
	own, others := all[i].Size(), slices.Delete(sizesOf(all), i, i+1)
	if len(others) < 2 {
		return false
	}
	sheet, _ := layout.Arrange(others)
	isLargest := !slices.ContainsFunc(others, func(size image.Point) bool { return larger(size, own) == size })
	return all[i].Animated || own == sheet || i > 0 && isLargest
}

// sortSeries puts each run of names that differ only in their numbers in natural
// order, if it is in a shell's, which nobody chooses. It reports whether any moved.
func sortSeries(sources []string) (moved bool) {
	digits := regexp.MustCompile(`\d+`)
	// Most locales ignore punctuation, and so put walk-10.png before walk-1.png.
	asLocale := func(a, b string) int {
		bare := func(name string) string {
			return strings.Join(strings.FieldsFunc(name, unicode.IsPunct), "")
		}
		return strings.Compare(bare(a), bare(b))
	}
	for len(sources) > 0 {
		series := digits.ReplaceAllString(sources[0], "#")
		n := 1
		for n < len(sources) && digits.ReplaceAllString(sources[n], "#") == series {
			n++
		}
		run := sources[:n]
		if n > 2 && (slices.IsSorted(run) || slices.IsSortedFunc(run, asLocale)) && !slices.IsSortedFunc(run, files.CompareNatural) {
			slices.SortFunc(run, files.CompareNatural)
			moved = true
		}
		sources = sources[n:]
	}
	return moved
}
