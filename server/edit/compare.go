package edit

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/imaging/annotate"
	"github.com/gemdeck/gemdeck/imaging/compare"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

// maxRegions is as many as an agent can make use of.
const maxRegions = 50

// CompareImagesRequest names a picture before and after. With an OutputPath or a Preview, the changes are marked on the second.
type CompareImagesRequest struct {
	Images []string `json:"images"`
	output.Options
}

// Comparison is the result of [Editor.CompareImages].
type Comparison struct {
	// ChangedPercent is the share of pixels that changed. It is 0 only if none did.
	ChangedPercent float64 `json:"changed_percent"`
	// Identical is set when not even noise differs.
	Identical bool  `json:"identical"`
	Regions   []Box `json:"regions"`
	// SizesDiffer is set when Inputs have two sizes. What only one of them covers has then changed.
	SizesDiffer bool            `json:"sizes_differ"`
	Inputs      []ComparedInput `json:"inputs"`
	// Images holds the marked picture, if one was asked for.
	*output.ImageResult
}

// ComparedInput is one of the two pictures.
type ComparedInput struct {
	Source string `json:"source"`
	Width  int    `json:"width"`
	Height int    `json:"height"`
}

// CompareImages finds what changed between two pictures, apart from anti-aliasing and JPEG noise.
func (e Editor) CompareImages(ctx context.Context, req CompareImagesRequest) (*Comparison, error) {
	if len(req.Images) != 2 {
		return nil, call.Invalid("give 2 images, before and after, not %d", len(req.Images))
	}
	if slices.ContainsFunc(req.Images, func(source string) bool { return e.out.Names(req.OutputPath, source) }) {
		return nil, call.Invalid("output_path is one of the pictures being compared; choose another")
	}
	pair, err := e.open(ctx, req.Images...)
	if err != nil {
		return nil, err
	}
	defer pair.Close()
	before, after := pair[0], pair[1]
	result := &Comparison{SizesDiffer: before.Size() != after.Size()}
	for _, in := range pair {
		result.Inputs = append(result.Inputs, ComparedInput{in.Name, in.Width, in.Height})
	}
	if result.SizesDiffer {
		e.call.Warn("the sizes differ, %d×%d and %d×%d; they were compared from the top left corner, and the rest counts as changed",
			before.Width, before.Height, after.Width, after.Height)
	}
	size := image.Pt(max(before.Width, after.Width), max(before.Height, after.Height))
	if err := imaging.CheckSize(size.X, size.Y); err != nil {
		return nil, call.Invalid("the two pictures together are too large: %v", err)
	}
	change := pixelEdit{size: size, others: input.Pictures{before}}
	if req.OutputPath != "" || req.Preview || req.Inline {
		to, err := e.out.PlanPictures(req.Options, "", imaging.PNG, 1)
		if err != nil {
			return nil, err
		}
		to.Format = cmp.Or(to.Format, imaging.PNG)
		change.to = []output.PictureDestination{to}
	}
	change.apply = func(room *imaging.Room, img image.Image) (image.Image, error) {
		old, err := before.Decode(room)
		if err != nil {
			return nil, err
		}
		difference := compare.Pictures(old, img)
		marks := e.report(result, difference)
		if len(change.to) == 0 {
			return img, nil
		}
		return annotate.Boxes(difference.Highlight(img), marks), nil
	}
	saved, err := e.saveEdits(ctx, after, []pixelEdit{change})
	if err != nil {
		return nil, err
	}
	result.ImageResult = e.out.Result(ctx, req.Options, saved...)
	return result, nil
}

// report fills in a result, and returns the regions that it lists.
func (e Editor) report(result *Comparison, d compare.Difference) (marks []annotate.Box) {
	const precision = 1000
	result.Identical = d.Identical
	result.ChangedPercent = math.Ceil(100*precision*float64(d.Pixels)/float64(d.Size.X*d.Size.Y)) / precision
	regions := d.Regions
	if len(regions) > maxRegions {
		e.call.Warn("%d regions changed; the largest %d are listed", len(regions), maxRegions)
		slices.SortStableFunc(regions, func(a, b image.Rectangle) int { return b.Dx()*b.Dy() - a.Dx()*a.Dy() })
		regions = regions[:maxRegions]
	}
	result.Regions = make([]Box, len(regions))
	for i, region := range regions {
		result.Regions[i], marks = boxOf(region), append(marks, annotate.Box{Rectangle: region})
	}
	return marks
}
