package codec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// A heicFile is decoded tile by tile, on all cores and in little memory. The
// library is asked only for each tile's planes: it misreads much else.
type heicFile struct {
	heifFile
	picture, alpha *tiling
	pages          []*heifItem
	coding         pixel.Coding
}

// A tiling is the coded pictures that one item is made of, row by row.
type tiling struct {
	size    image.Point
	columns int
	tiles   []*heifItem
	stream  hevcStream // of every tile
}

func (f *heicFile) readHeader(h *Header) (err error) {
	if err := f.read(h); err != nil {
		return err
	}
	if f.picture, err = f.tiling(h.file, f.primary); err != nil {
		return err
	}
	for _, item := range f.attached("auxl") {
		if f.alpha == nil && auxiliaryRole(item) == roleAlpha {
			if f.alpha, err = f.tiling(h.file, item); err != nil {
				return err
			}
			if f.alpha.size != f.picture.size {
				return unsupported("a HEIC whose transparency has a size of its own")
			}
		}
	}
	if err := f.readCoding(h); err != nil {
		return err
	}
	f.pages = f.mainPictures()
	h.Pages = len(f.pages)
	if depth := f.picture.stream.depth; depth > 8 {
		h.depth = depth
	}
	pixels := int64(f.picture.size.X) * int64(f.picture.size.Y)
	h.Memory = 3*h.file.Size() + 3*pixels + max(4*pixels, f.picture.decoderBytes())
	h.wasm = f.picture.stream.decoderBytes()
	if f.alpha != nil {
		h.Memory += 3*pixels + max(0, f.alpha.decoderBytes()-f.picture.decoderBytes())
	}
	return nil
}

// readCoding takes the colour coding from the item, else its first tile, else the stream.
func (f *heicFile) readCoding(h *Header) error {
	var tile Header
	for _, property := range f.picture.tiles[0].properties {
		if property.Type().EqualString("colr") {
			f.readProperty(&tile, "colr", body(property))
		}
	}
	if h.profile == nil {
		h.profile = tile.profile
	}
	h.coding = cmp.Or(h.coding, tile.coding, f.picture.stream.coding, new(pixel.JPEGCoding()))
	if f.coding = *h.coding; f.picture.stream.chroma == chromaNone {
		f.coding.Matrix = pixel.MatrixBT601
	}
	if !f.coding.KnownMatrix() {
		return unsupported(fmt.Sprintf("a HEIC with colour matrix %d", f.coding.Matrix))
	}
	return nil
}

// mainPictures returns the primary item, and after it the others that serve no other item.
func (f *heicFile) mainPictures() []*heifItem {
	const hidden = 1
	serves := map[uint32]bool{f.primary.id(): true}
	for _, link := range f.links {
		if link.Type.EqualString("thmb") || link.Type.EqualString("auxl") {
			serves[link.FromItemID] = true
		} else if link.Type.EqualString("dimg") {
			for _, id := range link.ToItemIDs {
				serves[id] = true
			}
		}
	}
	pictures := []*heifItem{f.primary}
	for _, item := range f.items {
		if (item.ItemType == "hvc1" || item.ItemType == "grid") && !serves[item.id()] && item.Flags&hidden == 0 {
			pictures = append(pictures, item)
		}
	}
	return pictures
}

func (f *heicFile) page(h *Header, n int) *io.SectionReader {
	primary := newBox("pitm", make([]byte, 4), bigEndian(f.pages[n].id())[2:])
	const metaHeader = 12
	for _, box := range f.boxes {
		if box.Type().EqualString("pitm") && box.Size() == int64(len(primary)) {
			return replaced(h.file, f.meta.offset+metaHeader+box.Offset(), box.Size(), primary)
		}
	}
	return section(nil)
}

func (f *heicFile) tiling(file *io.SectionReader, it *heifItem) (*tiling, error) {
	t := &tiling{size: it.size(), columns: 1, tiles: f.tiles(it)}
	rows := 1
	if it.ItemType == "grid" {
		grid, err := f.data(file, it)
		if err != nil || len(grid) < 4 {
			return nil, errTruncated
		}
		rows, t.columns = int(grid[2])+1, int(grid[3])+1
	}
	if len(t.tiles) != rows*t.columns {
		return nil, errors.New("some of its tiles are missing")
	}
	for i, tile := range t.tiles {
		if tile.ItemType != "hvc1" {
			return nil, unsupported(fmt.Sprintf("a HEIF whose picture is of type %q", tile.ItemType))
		}
		stream, err := readHEVCConfig(named(tile.properties, "hvcC"))
		if err != nil {
			return nil, err
		}
		if i == 0 {
			t.stream = stream
		} else if stream.hevcLayout != t.stream.hevcLayout || tile.size() != t.tiles[0].size() {
			return nil, unsupported("a HEIC with tiles of several kinds")
		}
	}
	step := t.step()
	if step.X*t.columns < t.size.X || step.Y*rows < t.size.Y {
		return nil, errors.New("its tiles do not cover it")
	}
	return t, nil
}

// step is how much of the picture each tile covers.
func (t *tiling) step() image.Point {
	declared := t.tiles[0].size()
	return image.Pt(min(declared.X, t.stream.size.X), min(declared.Y, t.stream.size.Y))
}

// decoders is how many tiles are decoded at once.
func (t *tiling) decoders() int {
	const together = 128 << 20
	return max(1, min(len(t.tiles), runtime.GOMAXPROCS(0), int(together/t.stream.decoderBytes())))
}

func (t *tiling) decoderBytes() int64 { return int64(t.decoders()) * t.stream.decoderBytes() }

func (f *heicFile) decode(ctx context.Context, h *Header) (image.Image, error) {
	planes, err := f.decodeTiles(ctx, h.file, f.picture, f.coding.FullRange)
	if err != nil {
		return nil, err
	}
	if f.alpha == nil {
		if f.coding.IsJPEG() && f.visible.Min == (image.Point{}) {
			return planes.SubImage(f.visible), nil
		}
		return pixel.Crop(f.coding.ToRGB(planes, nil), f.visible), nil
	}
	alpha, err := f.decodeTiles(ctx, h.file, f.alpha, true)
	if err != nil {
		return nil, err
	}
	img := pixel.ToNRGBA(pixel.Crop(f.coding.ToRGB(planes, &image.Gray{Pix: alpha.Y, Stride: alpha.YStride}), f.visible))
	for _, link := range f.links {
		if link.Type.EqualString("prem") && link.FromItemID == f.primary.id() {
			return (*image.RGBA)(img), nil
		}
	}
	return img, nil
}

func (f *heicFile) decodeTiles(ctx context.Context, file *io.SectionReader, t *tiling, fullRange bool) (*image.YCbCr, error) {
	whole, step := image.NewYCbCr(image.Rectangle{Max: t.size}, image.YCbCrSubsampleRatio444), t.step()
	decoding, ctx := errgroup.WithContext(ctx)
	decoding.SetLimit(t.decoders())
	for i, tile := range t.tiles {
		at := image.Pt(i%t.columns*step.X, i/t.columns*step.Y)
		if !at.In(whole.Rect) {
			continue
		}
		decoding.Go(func() (err error) {
			defer recoverToError(&err)
			data, err := f.data(file, tile)
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return err
			}
			planes, err := t.stream.decode(named(tile.properties, "hvcC"), data, fullRange)
			if err == nil {
				pixel.PlacePlanes(whole, planes.SubImage(image.Rectangle{Max: step}).(*image.YCbCr), at)
			}
			return err
		})
	}
	return whole, decoding.Wait()
}
