package edit

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

const (
	maxSizes = 32
	// maxPadding leaves a tenth of an icon for its picture.
	maxPadding = 45
)

// ConvertImageRequest saves a picture in other formats and sizes.
type ConvertImageRequest struct {
	InputPath string `json:"input_path"`
	// Format is for an OutputPath without an extension. Formats each take the place of its extension.
	Format  string   `json:"format"`
	Formats []string `json:"formats"`
	// Sizes are the sides of square icons: all in one ICO, or else one file each, as name-16.png.
	Sizes []int `json:"sizes"`
	// Widths are those of a responsive set, as name-640.webp.
	Widths []int `json:"widths"`
	// Padding is the percentage of an icon's side that is left around its picture. Under 1, it is a fraction.
	Padding    float64 `json:"padding"`
	Background string  `json:"background"`
	// MaxBytes picks the best quality, up to Quality, at which each file fits.
	MaxBytes int `json:"max_bytes"`
	// OutputDir is an OutputPath that is a folder.
	OutputDir string `json:"output_dir"`
	output.Options
}

// Conversion is the result of [Editor.ConvertImage].
type Conversion struct {
	// Srcset has HTML's srcset attribute for each format of a responsive set.
	Srcset map[string]string `json:"srcset,omitempty"`
	*output.ImageResult
}

// A converter holds the checked arguments of one conversion.
type converter struct {
	Editor
	ConvertImageRequest
	source     input.Picture
	padding    float64 // as a fraction
	background color.NRGBA
}

// ConvertImage changes a picture's format, or makes icons or a responsive set of it.
func (e Editor) ConvertImage(ctx context.Context, req ConvertImageRequest) (*Conversion, error) {
	req.Sizes, req.Widths = slices.Compact(slices.Sorted(slices.Values(req.Sizes))), slices.Compact(slices.Sorted(slices.Values(req.Widths)))
	padding, badPadding := numberOf("padding", &req.Padding, 0, 0, maxPadding)
	background, badColor := colorOf("background", req.Background)
	if padding >= 1 || padding > maxPadding/100.0 {
		padding /= 100
	}
	switch err := cmp.Or(badPadding, badColor); {
	case err != nil:
		return nil, err
	case req.MaxBytes < 0:
		return nil, call.Invalid("max_bytes must be 1 or more, not %d", req.MaxBytes)
	case len(req.Sizes) > 0 && len(req.Widths) > 0:
		return nil, call.Invalid("give sizes for square icons or widths for a responsive set, not both")
	case len(req.Widths) > maxSizes || len(req.Widths) > 0 && req.Widths[0] < 1:
		return nil, call.Invalid("widths must be 1 or more, and at most %d of them", maxSizes)
	}
	replaces := req.OutputPath
	if len(req.Widths) > 0 { // each file has a name of its own
		replaces = ""
	} else if len(req.Formats) > 0 {
		replaces = strings.TrimSuffix(replaces, filepath.Ext(replaces))
	}
	return withInput(ctx, e, replaces, req.InputPath, func(e Editor, in input.Picture) (*Conversion, error) {
		c := &converter{Editor: e, ConvertImageRequest: req, source: in, padding: padding, background: background}
		edits, err := c.plan()
		if err != nil {
			return nil, err
		}
		saved, err := e.saveEdits(ctx, c.source, edits)
		if err != nil {
			return nil, err
		}
		result := &Conversion{ImageResult: e.out.Result(ctx, req.Options, saved...)}
		if len(req.Widths) > 0 {
			result.Srcset = srcsets(saved)
		}
		return result, nil
	})
}

// formatOf reads a format argument. An absent one is "".
func formatOf(typed string) (imaging.Format, error) {
	if typed == "" {
		return "", nil
	}
	format, _ := imaging.FormatOf(strings.TrimSpace(typed))
	if err := cmp.Or(format, imaging.Format(typed)).Writable(); err != nil {
		return "", call.Invalid("%v", err)
	}
	return format, nil
}

// plan returns an edit for each size, with a destination for each format.
func (c *converter) plan() (edits []pixelEdit, err error) {
	each, err := c.destinations()
	if err != nil {
		return nil, err
	}
	switch {
	case len(c.Sizes) > 0:
		c.source = c.source.DrawnFor(imaging.Scaling{Width: slices.Max(c.Sizes), Height: slices.Max(c.Sizes), Fit: imaging.FitInside})
		edits, err = c.icons(each)
	case len(c.Widths) > 0:
		c.source = c.source.DrawnFor(imaging.Scaling{Width: slices.Max(c.Widths)})
		edits = c.responsive(each)
	default:
		edits = []pixelEdit{c.framed(c.source.Size(), c.paddedSize(), each)}
	}
	for _, change := range edits {
		for _, to := range change.to {
			if err := c.out.CheckWritable(to.Path(0, to.Format.Ext()), to.Overwrite); err != nil {
				return nil, err
			}
		}
	}
	return edits, err
}

// destinations returns one for each format. Their names are not checked yet, since a set does not write them.
func (c *converter) destinations() ([]output.PictureDestination, error) {
	asked, err := formatOf(c.Format)
	if err != nil {
		return nil, err
	}
	usual := cmp.Or(asked, c.source.UsualFormat())
	if asked == "" && len(c.Sizes) > 0 {
		usual = imaging.PNG
	}
	to, err := c.out.PlanPictures(c.Options, c.OutputDir, usual, 0)
	if err != nil {
		return nil, err
	}
	// A page refers to a set by name, so in a folder it takes the input's.
	if inFolder := to.Ext == "" && c.OutputPath+c.OutputDir != ""; inFolder && c.source.Path != "" && len(c.Widths) > 0 {
		name := filepath.Base(c.source.Path)
		to.Stem = filepath.Join(filepath.Dir(to.Stem), strings.TrimSuffix(name, filepath.Ext(name)))
	}
	if to.Format = cmp.Or(to.Format, usual); asked != "" && asked != to.Format {
		return nil, call.Invalid("format is %s but output_path ends in %s; give only one of them", asked, to.Ext)
	}
	if len(c.Formats) == 0 {
		return []output.PictureDestination{to}, nil
	}
	var each []output.PictureDestination
	for _, typed := range strings.FieldsFunc(strings.Join(c.Formats, ",")+","+c.Format, func(r rune) bool { return r == ',' || r == ' ' }) {
		format, err := formatOf(typed)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(each, func(to output.PictureDestination) bool { return to.Format == format }) {
			to.Format, to.Ext = format, format.Ext()
			each = append(each, to)
		}
	}
	if len(each) == 0 {
		return nil, call.Invalid("formats names no format; use ones such as webp and jpg")
	}
	return each, nil
}

// numbered returns the destinations with a size after each name.
func numbered(each []output.PictureDestination, size int) []output.PictureDestination {
	each = slices.Clone(each)
	for i := range each {
		each[i].Stem += fmt.Sprintf("-%d", size)
	}
	return each
}

func (c *converter) icons(each []output.PictureDestination) (edits []pixelEdit, err error) {
	isICO := func(to output.PictureDestination) bool { return to.Format == imaging.ICO }
	limit, format := output.MaxSide/2, each[0].Format
	if slices.ContainsFunc(each, isICO) {
		limit, format = imaging.MaxIconSide, imaging.ICO
	}
	largest := slices.Max(c.Sizes)
	if len(c.Sizes) > maxSizes || c.Sizes[0] < 1 || largest > limit {
		return nil, call.Invalid("sizes for %s are from 1 to %d pixels, and at most %d of them", format, limit, maxSizes)
	}
	icon := func(side int, each []output.PictureDestination) pixelEdit {
		inner := max(1, side-2*int(math.Round(c.padding*float64(side))))
		fitted, _ := imaging.Scaling{Width: inner, Height: inner, Fit: imaging.FitInside}.Size(c.source.Size())
		return c.framed(fitted, image.Pt(side, side), each)
	}
	if i := slices.IndexFunc(each, isICO); i >= 0 {
		edits = append(edits, icon(largest, []output.PictureDestination{each[i]}))
		each = slices.Delete(each, i, i+1)
	}
	for _, side := range c.Sizes {
		switch {
		case len(each) == 0:
		case len(c.Sizes) == 1:
			edits = append(edits, icon(side, each))
		default:
			edits = append(edits, icon(side, numbered(each, side)))
		}
	}
	return edits, nil
}

func (c *converter) responsive(each []output.PictureDestination) (edits []pixelEdit) {
	whole := c.paddedSize()
	widths := slices.Clone(c.Widths)
	for i, width := range widths {
		if width > whole.X {
			widths[i] = whole.X
			c.call.Warn("%s is only %d pixels wide and is never enlarged, so that is the largest width", c.source.Name, whole.X)
		}
	}
	for _, width := range slices.Compact(widths) {
		scaled := func(size image.Point) image.Point {
			side := func(n int) int { return max(1, (2*n*width+whole.X)/(2*whole.X)) }
			return image.Pt(side(size.X), side(size.Y))
		}
		edits = append(edits, c.framed(scaled(c.source.Size()), scaled(whole), numbered(each, width)))
	}
	return edits
}

// paddedSize is that of the whole picture with its padding, which is a share of the shorter side.
func (c *converter) paddedSize() image.Point {
	both := 2 * int(math.Round(float64(min(c.source.Width, c.source.Height))*c.padding/(1-2*c.padding)))
	return c.source.Size().Add(image.Pt(both, both))
}

// framed scales the picture to inner, in the middle of outer.
func (c *converter) framed(inner, outer image.Point, each []output.PictureDestination) pixelEdit {
	all := steps{
		imaging.Scaling{Width: inner.X, Height: inner.Y, Fit: imaging.FitFill}.Apply,
		func(img image.Image) image.Image { return imaging.Centered(img, outer, c.background) },
	}
	return pixelEdit{size: outer, apply: all.apply, to: each, encode: c.encode}
}

// encode is reached also when the input's bytes are kept: a damaged file must not pass as converted.
func (c *converter) encode(room *imaging.Room, img image.Image, to output.PictureDestination) (*files.Spool, output.File, error) {
	var size int64
	// An edit in place gets its metadata back, for which a second try leaves room.
	for budget, tries := int64(c.MaxBytes), 0; tries < 2; tries++ {
		content := c.out.NewSpool()
		file, err := c.write(room, content, img, to, budget)
		if size = c.out.SavedSize(content, file.Path); err == nil && (c.MaxBytes == 0 || size <= int64(c.MaxBytes)) {
			return content, file, nil
		}
		budget -= size - content.Data().Size()
		if content.Discard(); err != nil {
			return nil, file, call.Invalid("cannot convert %s: %v", c.source.Name, err)
		}
		if budget == int64(c.MaxBytes) || budget < 1 {
			break
		}
	}
	return nil, output.File{}, call.Invalid("the smallest %s of %s is %d bytes, over max_bytes %d; give a smaller width, or use WebP or AVIF",
		to.Format, c.source.Name, size, c.MaxBytes)
}

// write takes at most budget bytes if it can, unless that is 0.
func (c *converter) write(room *imaging.Room, w io.Writer, img image.Image, to output.PictureDestination, budget int64) (file output.File, err error) {
	file = c.out.Describe(img, to.Format, to)
	switch copied := c.copyFor(to); {
	case len(c.Sizes) > 0 && to.Format == imaging.ICO:
		file.Width, file.Height = slices.Max(c.Sizes), slices.Max(c.Sizes)
		err = room.EncodeICO(w, img, c.Sizes)
	case copied != nil && (budget == 0 || copied.Size() <= budget):
		_, err = io.Copy(w, copied)
	case budget > 0:
		var data []byte
		if data, file.Quality, err = room.EncodeWithin(img, to.Format, to.Quality, int(budget)); err == nil {
			_, err = w.Write(data)
		}
	default:
		err = room.Encode(w, img, to.Format, to.Quality)
	}
	return file, err
}

// copyFor returns the input's own bytes, if they will do at a destination, or nil. Only the file itself keeps its location.
func (c *converter) copyFor(to output.PictureDestination) *io.SectionReader {
	changed := len(c.Sizes)+len(c.Widths) > 0 || c.padding > 0 || c.background.A > 0 || c.source.Animated || c.source.Pages > 1
	if changed || !to.Keeps(c.source.Format) {
		return nil
	}
	if c.out.Names(to.Path(0, to.Format.Ext()), c.InputPath) {
		return io.NewSectionReader(c.source.Data, 0, c.source.Data.Size())
	}
	if bare, ok := imaging.WithoutLocation(c.source.Data); ok {
		return bare
	}
	return nil
}

// srcsets names the files without their folder, which only the page's author knows.
func srcsets(saved []output.File) map[string]string {
	sets := map[string]string{}
	for _, file := range saved {
		if sets[file.Format] != "" {
			sets[file.Format] += ", "
		}
		name := strings.ReplaceAll(url.QueryEscape(filepath.Base(file.Path)), "+", "%20")
		sets[file.Format] += fmt.Sprintf("%s %dw", name, file.Width)
	}
	return sets
}
