package enginetest

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"io"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/imaging/imagingtest"
)

// Red is the colour of test subjects.
func Red() color.NRGBA { return color.NRGBA{R: 200, A: 255} }

// White is opaque.
func White() color.NRGBA { return color.NRGBA{R: 255, G: 255, B: 255, A: 255} }

// Gradient is an opaque picture whose corners all differ.
func Gradient(width, height int) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.SetNRGBA(x, y, color.NRGBA{R: uint8(255 * x / width), G: uint8(255 * y / height), B: 90, A: 255})
		}
	}
	return img
}

// BoxOn is a picture of one colour with a box of another.
func BoxOn(width, height int, background color.Color, box image.Rectangle, fill color.Color) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.NewUniform(background), image.Point{}, draw.Src)
	draw.Draw(img, box, image.NewUniform(fill), image.Point{}, draw.Src)
	return img
}

// RedOnWhite is 60×40, with a red square from 10,10 to 30,30.
func RedOnWhite() *image.NRGBA {
	return BoxOn(60, 40, White(), image.Rect(10, 10, 30, 30), Red())
}

// WritePicture saves a picture in the format of its name.
func (r *Rig) WritePicture(name string, img image.Image) {
	r.T.Helper()
	format, _ := imaging.FormatOf(name)
	r.Write(name, r.Encoded(img, format))
}

// WantPixel checks one pixel of a file.
func (r *Rig) WantPixel(name string, x, y int, want color.NRGBA) {
	r.T.Helper()
	img, _ := r.Decoded(r.Read(name))
	if got := color.NRGBAModel.Convert(img.At(x, y)); got != want {
		r.T.Errorf("%s is %v at %d,%d, want %v", name, got, x, y, want)
	}
}

// Encoded returns a picture as a file.
func (r *Rig) Encoded(img image.Image, format imaging.Format) []byte {
	r.T.Helper()
	var content bytes.Buffer
	r.Check(imagingtest.Encode(&content, img, format, 0))
	return content.Bytes()
}

// Decoded reads a picture whole.
func (r *Rig) Decoded(content []byte) (image.Image, imaging.Info) {
	r.T.Helper()
	img, info, err := imagingtest.Decode(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	r.Check(err)
	return img, info
}

// WantPicture decodes a file whole, and checks what it is.
func (r *Rig) WantPicture(name string, format imaging.Format, width, height int) {
	r.T.Helper()
	if _, got := r.Decoded(r.Read(name)); got.Format != format || got.Width != width || got.Height != height {
		r.T.Errorf("%s is %s %d×%d, want %s %d×%d", name, got.Format, got.Width, got.Height, format, width, height)
	}
}
