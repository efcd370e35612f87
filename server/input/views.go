package input

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

// maxViews is how many pictures one analysis sends, once pages and parts are counted.
const maxViews = 300

// Shown is what a model was shown of one input.
type Shown struct {
	Source string `json:"source"`
	// Width and Height are the upright original's, or its first page's. They are
	// zero for a picture that the service fetches itself.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`
	// Pages and Parts are set when there are several.
	Pages int `json:"pages,omitempty"`
	Parts int `json:"parts,omitempty"`

	Views []View `json:"-"`
}

// A View is one picture as a model gets it: a page, or a part of a long one.
type View struct {
	// Page counts from 1, and is 0 in a file of one page.
	Page int
	// Area is what it shows, in the page's own pixels.
	Area image.Rectangle
	Part providers.Part
	// Caption tells the model what the picture is.
	Caption string
}

// Viewing says how pictures are shown to a model.
type Viewing struct {
	// MaxEdge is the longest side of a view, or 0 for any.
	MaxEdge int
	Backend providers.Backend
	// Opened is the only source, if that is already open, which saves a second download.
	Opened *files.Source
	// Outline asks only for what an estimate needs. A file that is whole is then not decoded, and its views have no Part.
	Outline bool
}

// Show readies pictures for analysis, so that the model sees all of each: every
// page, a long one in parts, and transparent art on a ground that contrasts.
func (l Loader) Show(ctx context.Context, sources []string, how Viewing) ([]Shown, error) {
	all := make([]Shown, len(sources))
	var limit requestLimit
	loading, loadCtx := errgroup.WithContext(ctx)
	for i, source := range sources {
		loading.Go(func() (err error) {
			defer call.RecoverToError(&err)
			all[i], err = l.show(loadCtx, source, how, &limit)
			for v := range all[i].Views {
				view := &all[i].Views[v]
				view.Caption = fmt.Sprintf("Image %d%s%s", i+1, baseName(all[i].Source), view.Caption)
			}
			return err
		})
	}
	return all, loading.Wait()
}

// baseName tells a model what the user calls a file, and not where they keep it.
func baseName(source string) string {
	if !strings.ContainsAny(source, `/\`) { // a data URI
		return ""
	}
	return fmt.Sprintf(" (%.120q)", path.Base(filepath.ToSlash(source)))
}

func (l Loader) show(ctx context.Context, source string, how Viewing, limit *requestLimit) (Shown, error) {
	if InCloudStorage(source) {
		part, err := l.storedImage(ctx, source, how.Backend)
		return Shown{Source: source, Views: []View{{Part: part}}}, err
	}
	src, err := how.Opened, error(nil)
	switch {
	case src == nil:
		if src, err = l.Scope.Open(ctx, source, MaxImageBytes); err != nil {
			return Shown{}, Blame(ctx, err)
		}
	case src.Data.Size() > MaxImageBytes:
		return Shown{}, call.Invalid("%s is larger than the limit of %d MB", src.Name, MaxImageBytes/1_000_000)
	default:
		l.Scope.Note(source, src)
	}
	in, err := l.pictureIn(src)
	if err != nil {
		return Shown{}, err
	}
	defer in.Close()
	pages, err := in.pages()
	if err != nil {
		return Shown{}, err
	}
	shown := Shown{Source: in.Name, Width: in.Width, Height: in.Height}
	count := 0
	for _, page := range pages {
		count += len(split(page.Size(), how.MaxEdge))
	}
	if limit.views.Add(int64(count)) > maxViews {
		return Shown{}, call.Invalid("with the pages and parts of %s, the images come to more than the %d that a request carries; send fewer, or a PDF to analyze_document", in.Name, maxViews)
	}
	for n, page := range pages {
		views, err := l.showPage(ctx, page, how, limit)
		if err != nil {
			return Shown{}, err
		}
		for i := 0; i < len(views) && len(pages) > 1; i++ {
			shown.Pages, views[i].Page = len(pages), n+1
			views[i].Caption = fmt.Sprintf(", page %d of %d%s", n+1, len(pages), views[i].Caption)
		}
		shown.Views = append(shown.Views, views...)
	}
	if len(shown.Views) > len(pages) {
		shown.Parts = len(shown.Views)
	}
	return shown, nil
}

// pages returns each page as a picture that is open for as long as p is.
func (p Picture) pages() ([]Picture, error) {
	if p.Pages <= 1 {
		return []Picture{p}, nil
	}
	split, err := imaging.Pages(p.Data)
	if err != nil {
		return nil, p.Blame(err)
	}
	pages := make([]Picture, len(split))
	for i, data := range split {
		if pages[i], err = p.over(data); err != nil {
			return nil, p.Blame(fmt.Errorf("page %d: %w", i+1, err))
		}
	}
	return pages, nil
}

func (l Loader) showPage(ctx context.Context, page Picture, how Viewing, limit *requestLimit) ([]View, error) {
	areas := split(page.Size(), how.MaxEdge)
	if how.Outline && !page.IsVector() {
		if _, err := imaging.CheckWhole(page.Data); err == nil {
			return outlines(areas), nil
		}
	}
	drawn := page
	if len(areas) == 1 {
		drawn = page.drawnForModel(how.MaxEdge)
	}
	room, err := l.Reserve(ctx, imaging.Work{Inputs: []imaging.Info{drawn.Info}})
	if err != nil {
		return nil, err
	}
	defer room.Release()
	img, err := drawn.Decode(room)
	if err != nil {
		return nil, err
	}
	views := make([]View, len(areas))
	for i, area := range areas {
		part, caption := img, fmt.Sprintf(", %d×%d pixels", page.Width, page.Height)
		if len(areas) > 1 {
			part, caption = imaging.Crop(img, area), caption+partCaption(i, areas)
		}
		if part = imaging.Shrink(part, how.MaxEdge, how.MaxEdge); part.Bounds().Size() != area.Size() {
			caption += fmt.Sprintf(", shown at %d×%d", part.Bounds().Dx(), part.Bounds().Dy())
		}
		spool := l.Scratch.NewSpool()
		var format imaging.Format
		if imaging.Opaque(part) {
			format, err = room.UploadDecoded(spool, drawn.Data, part)
		} else { // the service drops the alpha channel, which leaves black art on black
			ground := imaging.ContrastingGround(part)
			caption += ", with its transparent areas shown in " + ground.Name
			format, err = room.EncodeForUpload(spool, imaging.OnColor(part, ground.Color), imaging.PNG)
		}
		if err != nil {
			return nil, Blame(ctx, page.Blame(err))
		}
		views[i] = View{Area: area, Caption: caption}
		if views[i].Part, err = partOfFile(page, format, spool.Data(), how.Backend); err != nil {
			return nil, err
		}
		if err := cmp.Or(limit.add(views[i].Part), ctx.Err()); err != nil {
			return nil, err
		}
	}
	return views, nil
}

// outlines returns views whose captions are as long as any.
func outlines(areas []image.Rectangle) []View {
	const longestCaption = 200
	views := make([]View, len(areas))
	for i, area := range areas {
		views[i] = View{Area: area, Caption: strings.Repeat("x", longestCaption)}
	}
	return views
}

func partCaption(i int, areas []image.Rectangle) string {
	axis, from, to := "y", areas[i].Min.Y, areas[i].Max.Y
	if areas[1].Min.X > 0 {
		axis, from, to = "x", areas[i].Min.X, areas[i].Max.X
	}
	return fmt.Sprintf(", part %d of %d that overlap, from %s = %d to %d", i+1, len(areas), axis, from, to)
}

// Views returns the views of all the inputs, in order.
func Views(all []Shown) []View {
	var views []View
	for _, shown := range all {
		views = append(views, shown.Views...)
	}
	return views
}
