package codec

import (
	"bytes"
	"cmp"
	"image"
	"image/draw"
	"io"

	ops "github.com/disintegration/imaging"
	"github.com/gen2brain/avif"
	"github.com/gen2brain/webp"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// DefaultQuality is about the least at which each lossy format shows no damage. It is 0 for the others.
func (f Format) DefaultQuality() int {
	return map[Format]int{JPEG: 90, WebP: 85, AVIF: 70, HEIC: 60}[f]
}

// LosslessQuality makes a WebP lossless.
const LosslessQuality = 100

// EncoderMemory returns about the most bytes that [Encode] takes, besides the picture.
func (f Format) EncoderMemory(size image.Point, quality int) int64 {
	pixels := int64(size.X) * int64(size.Y)
	switch f {
	case WebP:
		if quality == LosslessQuality {
			return wasmBytes + 85*pixels
		}
		return wasmBytes + 35*pixels
	case AVIF:
		return wasmBytes + 115*pixels
	case HEIC, SVG, TIFF:
		return 12 * pixels
	}
	return 5 * pixels
}

// Encode writes a picture. Quality runs from 1 to 100, is ignored by lossless
// formats, and when 0 is the format's default. WebP is lossless at 100.
// Where a format has no transparency, the picture lands on white.
//
// The WebP, AVIF and HEIC codecs run as WebAssembly, compiled on first use, and
// print to whatever [os.Stdout] is at that moment.
func Encode(w io.Writer, img image.Image, f Format, quality int) error {
	if err := f.CheckSize(img.Bounds().Dx(), img.Bounds().Dy()); err != nil {
		return err
	}
	quality = cmp.Or(quality, f.DefaultQuality())
	switch f {
	case JPEG:
		return encodeJPEG(w, img, quality)
	case PNG:
		return encodePNG(w, img)
	case WebP:
		return encodeWebP(w, img, quality)
	case AVIF:
		premultiplied := image.NewRGBA(image.Rectangle{Max: img.Bounds().Size()})
		draw.Draw(premultiplied, premultiplied.Rect, pixel.ToNRGBA(img), image.Point{}, draw.Src)
		return avif.Encode(w, premultiplied, avif.Options{Quality: quality, QualityAlpha: 100, ChromaSubsampling: image.YCbCrSubsampleRatio420})
	case HEIC:
		return encodeHEIC(w, img, quality)
	case GIF:
		return encodeGIF(w, img)
	case TIFF:
		return tiff.Encode(w, pixel.ToNRGBA(img), &tiff.Options{Compression: tiff.Deflate})
	case BMP:
		return bmp.Encode(w, pixel.OnWhite(img))
	case ICO:
		return EncodeICO(w, img)
	case SVG:
		return encodeSVG(w, img)
	}
	return f.Writable()
}

func encodeWebP(w io.Writer, img image.Image, quality int) error {
	options := webp.Options{Quality: quality, Method: 2} // much faster than the default method, and nearly as small
	if quality == LosslessQuality {
		options = webp.Options{Lossless: true, Quality: 20, Method: 1} // both now mean effort
	} else if pixel.Opaque(img) { // given planes, the encoder neither copies nor converts on its one core
		return webp.Encode(w, pixel.ToVideo(pixel.ToNRGBA(img)), options)
	}
	return webp.Encode(w, ops.Clone(pixel.ToNRGBA(img)), options) // the encoder ignores stride, so it gets a tight copy
}

func encoded(img image.Image, f Format, quality int) ([]byte, error) {
	var out bytes.Buffer
	err := Encode(&out, img, f, quality)
	return out.Bytes(), err
}
