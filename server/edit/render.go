package edit

import (
	"cmp"
	"context"
	"image"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

// A pixelEdit makes a new picture from an input's pixels.
type pixelEdit struct {
	// size is the result's, if that is not the input's, and largest that of anything larger made on the way.
	size, largest image.Point
	// others are the further inputs that apply decodes, one at a time.
	others input.Pictures
	apply  func(*imaging.Room, image.Image) (image.Image, error)
	// to has the files that the picture is saved as.
	to []output.PictureDestination
	// encode, if set, takes the place of [output.Writer.Encode].
	encode func(*imaging.Room, image.Image, output.PictureDestination) (*files.Spool, output.File, error)
}

// editAll is the whole of an operation that turns one input into a file for each edit.
func (e Editor) editAll(ctx context.Context, in input.Picture, opts output.Options, edits ...pixelEdit) (*output.ImageResult, error) {
	to, err := e.out.PlanPictures(opts, "", in.UsualFormat(), len(edits))
	if err != nil {
		return nil, err
	}
	for i := range edits {
		edits[i].to = []output.PictureDestination{to.Nth(i)}
	}
	saved, err := e.saveEdits(ctx, in, edits)
	if err != nil {
		return nil, err
	}
	return e.out.Result(ctx, opts, saved...), nil
}

func (e Editor) saveEdited(ctx context.Context, in input.Picture, to output.PictureDestination, change pixelEdit) (output.File, error) {
	change.to = []output.PictureDestination{to}
	saved, err := e.saveEdits(ctx, in, []pixelEdit{change})
	if err != nil {
		return output.File{}, err
	}
	return saved[0], nil
}

// saveEdits decodes the input once, and encodes every file before it saves any, so that a set is whole or absent.
func (e Editor) saveEdits(ctx context.Context, in input.Picture, edits []pixelEdit) ([]output.File, error) {
	pending, err := e.render(ctx, in, edits)
	defer pending.discard()
	if err != nil {
		return nil, err
	}
	return pending.save(ctx, e.out)
}

// render returns files to discard even when it fails.
func (e Editor) render(ctx context.Context, in input.Picture, edits []pixelEdit) (pending pendingFiles, err error) {
	work, err := workOf(in, edits)
	if err != nil {
		return nil, err
	}
	room, err := e.in.Reserve(ctx, work)
	if err != nil {
		return nil, err
	}
	defer room.Release()
	source, err := in.Decode(room)
	if err != nil {
		return nil, err
	}
	encoders, ctx := errgroup.WithContext(ctx)
	encoders.SetLimit(max(1, len(work.Outputs)))
	defer func() { err = cmp.Or(encoders.Wait(), err) }()
	tasks := make([]renderTask, len(edits))
	for i, change := range edits {
		tasks[i].pixelEdit = change
		for _, to := range change.to {
			tasks[i].files = append(tasks[i].files, &pendingFile{to: to})
		}
		pending = append(pending, tasks[i].files...)
	}
	for _, task := range slowestFirst(tasks, in.Size()) {
		if err := ctx.Err(); err != nil {
			return pending, err
		}
		img, err := task.apply(room, source)
		if err != nil {
			return pending, err
		}
		for _, p := range task.files {
			encoders.Go(func() (err error) {
				defer call.RecoverToError(&err)
				if task.encode != nil {
					p.content, p.file, err = task.encode(room, img, p.to)
				} else {
					p.content, p.file, err = e.out.Encode(room, img, formatFor(img, p.to, in.UsualFormat()), p.to)
				}
				return err
			})
		}
	}
	return pending, nil
}

// A renderTask is an edit with the files that it fills.
type renderTask struct {
	pixelEdit
	files pendingFiles
}

// slowestFirst orders the work so that no core is left with a long encoding at the end. A picture of the
// source's own size comes last all the same: encoding it turns and recolours the source, which the others shrink first.
func slowestFirst(tasks []renderTask, source image.Point) []renderTask {
	area := func(task renderTask) int {
		if task.size == source {
			return 0
		}
		return task.size.X * task.size.Y
	}
	slices.SortStableFunc(tasks, func(a, b renderTask) int { return cmp.Compare(area(b), area(a)) })
	for _, task := range tasks {
		effort := func(p *pendingFile) int64 { return p.to.Format.EncoderMemory(task.size, p.to.Quality) } // the hungry are also the slow
		slices.SortStableFunc(task.files, func(a, b *pendingFile) int { return cmp.Compare(effort(b), effort(a)) })
	}
	return tasks
}

// workOf refuses a result that its format cannot hold. The files of a set are encoded on every core, unless they are large.
func workOf(in input.Picture, edits []pixelEdit) (imaging.Work, error) {
	const smallEncoder = 256 << 20
	work := imaging.Work{Inputs: []imaging.Info{in.Info}}
	var others input.Pictures
	var outputs []imaging.Output
	for _, change := range edits {
		size := cmp.Or(change.size, in.Size())
		others, work.Largest = append(others, change.others...), larger(work.Largest, larger(change.largest, size))
		for _, to := range change.to {
			out := imaging.Output{Format: cmp.Or(to.Format, in.UsualFormat()), Size: size, Quality: to.Quality}
			if err := out.Format.CheckSize(size.X, size.Y); err != nil {
				return work, in.Blame(err)
			}
			outputs = append(outputs, out)
		}
	}
	if len(others) > 0 {
		work.Inputs = append(work.Inputs, imaging.Heaviest(others.Infos()...))
	}
	memory := func(out imaging.Output) int64 {
		return out.Format.EncoderMemory(out.Size, out.Quality) + 4*int64(out.Size.X)*int64(out.Size.Y)
	}
	slices.SortFunc(outputs, func(a, b imaging.Output) int { return cmp.Compare(memory(b), memory(a)) })
	work.Outputs = outputs[:min(len(outputs), runtime.GOMAXPROCS(0), 4)]
	if len(outputs) > 0 && memory(outputs[0]) > smallEncoder {
		work.Outputs = outputs[:1]
	}
	return work, nil
}

// formatFor is the format that the destination asks for, or else usual if that holds the picture's transparency.
func formatFor(img image.Image, to output.PictureDestination, usual imaging.Format) imaging.Format {
	if to.Format == "" && !usual.KeepsAlpha() && !imaging.Opaque(img) {
		return imaging.PNG
	}
	return cmp.Or(to.Format, usual)
}

// A pendingFile is encoded and not yet saved. Saving may wait for another process, so it happens outside the memory gate.
type pendingFile struct {
	content *files.Spool
	file    output.File
	to      output.PictureDestination
}

type pendingFiles []*pendingFile

func (all pendingFiles) discard() {
	for _, p := range all {
		if p.content != nil {
			p.content.Discard()
		}
	}
}

func (all pendingFiles) save(ctx context.Context, out output.Writer) ([]output.File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	saved := make([]output.File, len(all))
	for i, p := range all {
		var err error
		if saved[i], err = out.Save(ctx, p.content, p.file, p.to.Overwrite, nil); err != nil {
			return nil, err
		}
	}
	return saved, nil
}

// steps are changes that cannot fail, in order.
type steps []func(image.Image) image.Image

func (s *steps) add(wanted bool, step func(image.Image) image.Image) {
	if wanted {
		*s = append(*s, step)
	}
}

func (s steps) apply(_ *imaging.Room, img image.Image) (image.Image, error) {
	for _, step := range s {
		img = step(img)
	}
	return img, nil
}
