package edit

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

const (
	// UsualTolerance is enough for the noise of a JPEG.
	UsualTolerance    = 10
	transparentSuffix = "_transparent"
)

// MakeTransparentRequest removes a flat background.
type MakeTransparentRequest struct {
	// InputPath is one source, a folder or a glob. For the last two, OutputPath is a folder.
	// Without an OutputPath, a file's result is name_transparent.png beside it.
	InputPath string `json:"input_path"`
	// BackgroundColor defaults to the commonest colour of the border.
	BackgroundColor string `json:"background_color"`
	// Tolerance is how far each channel may stray, in percent.
	Tolerance *float64 `json:"tolerance"`
	// Everywhere also removes the colour where the subject encloses it.
	Everywhere bool `json:"everywhere"`
	output.Options
}

// MakeTransparent cuts pictures out of their background.
func (e Editor) MakeTransparent(ctx context.Context, req MakeTransparentRequest) (*output.ImageResult, error) {
	flat, badColor := colorOf("background_color", req.BackgroundColor)
	tolerance, badTolerance := numberOf("tolerance", req.Tolerance, UsualTolerance, 0, 100)
	sources, badInput := e.in.Expand(req.InputPath)
	if err := cmp.Or(badColor, badTolerance, badInput); err != nil {
		return nil, err
	}
	background := imaging.Background{Color: flat, Tolerance: tolerance, Everywhere: req.Everywhere}
	cut := func(e Editor, in input.Picture, to output.PictureDestination) (output.File, error) {
		return e.saveCutOut(ctx, in, background, to)
	}
	opts := req.Options

	_, namesFile := imaging.FormatOf(filepath.Ext(opts.OutputPath))
	if namesFile && len(sources) > 1 {
		return nil, call.Invalid("%s holds %d pictures, so output_path must be a folder", req.InputPath, len(sources))
	}
	// A folder or a glob is a batch however few it finds.
	if typed, _ := e.in.Scope.Resolve(req.InputPath); !namesFile && filepath.IsAbs(sources[0]) && files.Identity(sources[0]) != files.Identity(typed) {
		names := naming{dir: opts.OutputPath, roots: e.globRoots(req.InputPath), suffix: transparentSuffix, format: imaging.PNG}
		opts.OutputPath = ""
		return e.runBatch(ctx, withoutEarlierResults(sources), names, opts, cut)
	}
	return withInput(ctx, e, opts.OutputPath, sources[0], func(e Editor, in input.Picture) (*output.ImageResult, error) {
		if opts.OutputPath == "" && in.Path != "" {
			opts.OutputPath = cutOutPath(in.Path)
		}
		to, err := e.out.PlanPictures(opts, "", imaging.PNG, 1)
		if err == nil {
			err = to.KeepAlpha()
		}
		if err != nil {
			return nil, err
		}
		file, err := cut(e, in, to)
		if err != nil {
			return nil, err
		}
		return e.out.Result(ctx, opts, file), nil
	})
}

func cutOutPath(path string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + transparentSuffix + imaging.PNG.Ext()
}

// withoutEarlierResults lets a folder be done twice without cutting out its cut-outs.
func withoutEarlierResults(sources []string) []string {
	results := map[string]bool{}
	for _, source := range sources {
		results[cutOutPath(source)] = true
	}
	numbered := regexp.MustCompile(`-\d+(\.png)$`) // as when a.jpg and a.png are both there
	return slices.DeleteFunc(sources, func(source string) bool { return results[numbered.ReplaceAllString(source, "$1")] })
}

func (e Editor) saveCutOut(ctx context.Context, in input.Picture, background imaging.Background, to output.PictureDestination) (output.File, error) {
	var before, after, border float64
	var removed color.NRGBA
	file, err := e.saveEdited(ctx, in, to, pixelEdit{apply: func(_ *imaging.Room, img image.Image) (image.Image, error) {
		before = imaging.TransparentPercent(img)
		img, removed = imaging.RemoveBackground(img, background)
		if after, border = imaging.TransparentPercent(img), imaging.ClearBorder(img); after == 100 {
			return nil, call.Invalid("nothing of %s would be left; lower the tolerance or give another background_color", in.Name)
		}
		return img, nil
	}})
	switch file.TransparentPercent = &after; {
	case err != nil:
	case removed.A == 0:
		e.call.Warn("%s has a transparent background already", in.Name)
	case after-before < 1:
		e.call.Warn("little or none of %s is a background of %s; give background_color or a higher tolerance", in.Name, imaging.Hex(removed))
	case border < 0.5:
		e.call.Warn("most of the border of %s is not %s, so look at the result; for a busy background, use generate_image with transparent", in.Name, imaging.Hex(removed))
	}
	if removed.A > 0 {
		file.BackgroundColor = imaging.Hex(removed)
	}
	return file, err
}
