package edit

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

// CombineImagesRequest sets pictures beside each other, unscaled, or after each other in time.
type CombineImagesRequest struct {
	// Images are files, folders and globs.
	Images          []string `json:"images"`
	Direction       string   `json:"direction"`
	Columns         int      `json:"columns"`
	Gap             int      `json:"gap"`
	Align           string   `json:"align"`
	BackgroundColor string   `json:"background_color"`
	// AtlasPath is a JSON file to write, which tells a game engine where each picture is.
	AtlasPath string `json:"atlas_path"`
	// FrameMS makes an animated GIF that shows each picture for this many milliseconds.
	FrameMS int `json:"frame_ms"`
	output.Options
}

// Sheet is the result of [Editor.CombineImages].
type Sheet struct {
	*output.ImageResult
	Frames    []Frame `json:"frames"`
	AtlasPath string  `json:"atlas_path,omitempty"`
}

// Frame is where one input lies in a sheet or an animation.
type Frame struct {
	Source string `json:"source"`
	Box
}

// Abridge implements [output.Abridger].
func (s *Sheet) Abridge(manifestPath string) {
	s.ImageResult.Abridge(manifestPath)
	s.Frames = output.FirstEntries(s.Frames)
}

// An arrangement is pictures with their places.
type arrangement struct {
	pictures   input.Pictures
	size       image.Point
	corners    []image.Point
	background color.NRGBA
}

// CombineImages makes one sheet, or one animation, of several pictures.
func (e Editor) CombineImages(ctx context.Context, req CombineImagesRequest) (*Sheet, error) {
	layout, badLayout := req.layout()
	background, badColor := colorOf("background_color", req.BackgroundColor)
	if err := cmp.Or(badLayout, badColor); err != nil {
		return nil, err
	}
	to, badOutput := e.planSheet(req)
	atlas, badAtlas := e.planAtlas(req)
	if err := cmp.Or(badOutput, badAtlas); err != nil {
		return nil, err
	}
	path := to.Path(0, to.Format.Ext())
	sources, err := e.frameSources(ctx, req.Images, path, layout)
	if err != nil {
		return nil, err
	}
	return inTurn(ctx, e, path, sources, func(e Editor) (*Sheet, error) {
		all, err := e.open(ctx, sources...)
		if err != nil {
			return nil, err
		}
		defer all.Close()
		a := arrangement{pictures: all, background: background}
		encode := e.encodeSheet
		if a.size, a.corners = layout.Arrange(sizesOf(all)); req.FrameMS > 0 {
			a.size, a.corners = layout.Stack(sizesOf(all))
			encode = func(ctx context.Context, a arrangement, to output.PictureDestination) (*files.Spool, output.File, error) {
				return e.encodeAnimation(ctx, a, to, time.Duration(req.FrameMS)*time.Millisecond)
			}
		}
		if err := to.Format.CheckSize(a.size.X, a.size.Y); err != nil {
			return nil, call.Invalid("the sheet is too large: %v", err)
		}
		content, file, err := encode(ctx, a, to)
		if err != nil {
			return nil, err
		}
		pending := pendingFiles{{content, file, to}}
		defer pending.discard()
		saved, err := pending.save(ctx, e.out)
		if err != nil {
			return nil, err
		}
		sheet := &Sheet{ImageResult: e.out.Result(ctx, req.Options, saved...), Frames: a.frames()}
		if req.AtlasPath != "" {
			sheet.AtlasPath, err = e.saveAtlas(ctx, atlas, saved[0], sheet.Frames)
		}
		return sheet, err
	})
}

func (r CombineImagesRequest) layout() (imaging.Layout, error) {
	usual := imaging.Horizontal
	if r.Columns > 0 {
		usual = imaging.Grid
	}
	direction, badDirection := call.OneOf("direction", cmp.Or(r.Direction, string(usual)), imaging.Directions())
	align, badAlign := call.OneOf("align", cmp.Or(r.Align, "center"), imaging.Alignments())
	layout := imaging.Layout{Direction: direction, Columns: r.Columns, Gap: r.Gap, Align: align}
	shortest, longest := int(imaging.MinFrameTime.Milliseconds()), int(imaging.MaxFrameTime.Milliseconds())
	switch {
	case r.Gap < 0 || r.Gap > imaging.MaxSide:
		return layout, call.Invalid("gap must be from 0 to %d, not %d", imaging.MaxSide, r.Gap)
	case r.Columns < 0 || r.Columns > 0 && direction != imaging.Grid:
		return layout, call.Invalid("columns must be 1 or more, and goes with the direction grid")
	case r.FrameMS != 0 && (r.FrameMS < shortest || r.FrameMS > longest):
		return layout, call.Invalid("frame_ms must be from %d, the fastest that browsers play a GIF, to %d, not %d", shortest, longest, r.FrameMS)
	case r.FrameMS != 0 && (r.AtlasPath != "" || r.Direction != "" || r.Columns+r.Gap > 0):
		return layout, call.Invalid("frame_ms makes an animation, which has no atlas, direction, columns or gap; leave them out, or make the sheet in a call of its own")
	}
	return layout, cmp.Or(badDirection, badAlign)
}

func (e Editor) planSheet(req CombineImagesRequest) (output.PictureDestination, error) {
	usual := imaging.PNG
	if req.FrameMS > 0 {
		usual = imaging.GIF
	}
	to, err := e.out.PlanPictures(req.Options, "", usual, 1)
	if to.Format = cmp.Or(to.Format, usual); err == nil && req.FrameMS > 0 && to.Format != imaging.GIF {
		err = call.Invalid("frame_ms makes an animated GIF, but output_path ends in %s; end it in .gif", to.Ext)
	}
	return to, err
}

func sizesOf(all input.Pictures) []image.Point {
	sizes := make([]image.Point, len(all))
	for i, in := range all {
		sizes[i] = in.Size()
	}
	return sizes
}

func (a arrangement) frames() []Frame {
	frames := make([]Frame, len(a.pictures))
	for i, in := range a.pictures {
		frames[i] = Frame{in.Name, boxOf(image.Rectangle{Max: in.Size()}.Add(a.corners[i]))}
	}
	return frames
}

func (a arrangement) draw(ctx context.Context, room *imaging.Room, canvas imaging.Canvas, i int) (err error) {
	defer call.RecoverToError(&err)
	if err := ctx.Err(); err != nil {
		return err
	}
	img, err := a.pictures[i].Decode(room)
	if err == nil {
		canvas.Draw(img, imaging.Layer{At: a.corners[i], Blend: imaging.Over, Opacity: 1})
	}
	return err
}

func (e Editor) encodeSheet(ctx context.Context, a arrangement, to output.PictureDestination) (*files.Spool, output.File, error) {
	drawers := min(len(a.pictures), runtime.GOMAXPROCS(0))
	work := imaging.Work{Largest: a.size, Outputs: []imaging.Output{{Format: to.Format, Size: a.size, Quality: to.Quality}}}
	if work.Inputs = slices.Repeat([]imaging.Info{imaging.Heaviest(a.pictures.Infos()...)}, drawers); work.Check() != nil || work.Inputs[0].Memory > 256<<20 {
		work.Inputs = work.Inputs[:1]
	}
	room, err := e.in.Reserve(ctx, work)
	if err != nil {
		return nil, output.File{}, err
	}
	defer room.Release()
	sheet := imaging.BlankCanvas(a.size, a.background)
	drawing, ctx := errgroup.WithContext(ctx)
	drawing.SetLimit(len(work.Inputs))
	for i := range a.pictures {
		drawing.Go(func() error { return a.draw(ctx, room, sheet, i) })
	}
	if err := drawing.Wait(); err != nil {
		return nil, output.File{}, err
	}
	return e.out.Encode(room, sheet.NRGBA, to.Format, to)
}

func (e Editor) encodeAnimation(ctx context.Context, a arrangement, to output.PictureDestination, frameTime time.Duration) (*files.Spool, output.File, error) {
	file := output.File{Path: to.Path(0, imaging.GIF.Ext()), Width: a.size.X, Height: a.size.Y, Format: string(imaging.GIF)}
	pixels := a.size.X * a.size.Y * len(a.pictures)
	if pixels > imaging.MaxPixels {
		return nil, file, call.Invalid("%d frames of %d×%d are over the limit of %d megapixels; shrink them with batch_process first",
			len(a.pictures), a.size.X, a.size.Y, imaging.MaxPixels/1_000_000)
	}
	// Every frame is held, at a quarter of a picture's size, beside the one being drawn.
	held := image.Pt(a.size.X, a.size.Y*(len(a.pictures)/8+2))
	room, err := e.in.Reserve(ctx, imaging.Work{Inputs: []imaging.Info{imaging.Heaviest(a.pictures.Infos()...)}, Largest: held})
	if err != nil {
		return nil, file, err
	}
	defer room.Release()
	animation := room.NewAnimation(frameTime)
	for i := range a.pictures {
		frame := imaging.BlankCanvas(a.size, a.background)
		if err := a.draw(ctx, room, frame, i); err != nil {
			return nil, file, err
		}
		animation.Add(frame.NRGBA)
	}
	content := e.out.NewSpool()
	if err := animation.Encode(content); err != nil {
		content.Discard()
		return nil, file, call.Invalid("cannot write GIF: %v", err)
	}
	return content, file, nil
}
