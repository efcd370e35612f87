package pixel

import (
	"image"
	"image/color"
	"sync"
)

// Steps are what remains to be done to stored pixels to make them upright and sRGB.
type Steps struct {
	Turn    Turn
	Recolor func(*image.NRGBA) // in place; nil if the colours are right
}

// After returns the picture that the steps make of stored. They are put off
// until its pixels are read, so that a photo can be shrunk first.
func (s Steps) After(stored image.Image) image.Image {
	if s.Turn == 0 && s.Recolor == nil {
		return stored
	}
	return &pending{size: s.Turn.Size(stored.Bounds().Size()), stored: stored, steps: s}
}

// Split undoes [Steps.After]. Any other picture comes back with no steps.
func Split(img image.Image) (image.Image, Steps) {
	p, ok := img.(*pending)
	if !ok {
		return img, Steps{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stored, p.steps
}

// Turned returns a picture after a turn, which is put off as steps are.
func Turned(img image.Image, t Turn) image.Image {
	stored, steps := Split(img)
	steps.Turn = steps.Turn.Then(t)
	return steps.After(stored)
}

type pending struct {
	size image.Point

	mu     sync.Mutex
	stored image.Image
	steps  Steps
}

func (p *pending) finish() *image.NRGBA {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.steps.Turn != 0 || p.steps.Recolor != nil {
		done := p.steps.Turn.Apply(p.stored)
		if p.steps.Recolor != nil {
			p.steps.Recolor(done)
		}
		p.stored, p.steps = done, Steps{}
	}
	return p.stored.(*image.NRGBA)
}

func (p *pending) ColorModel() color.Model { return color.NRGBAModel }
func (p *pending) Bounds() image.Rectangle { return image.Rectangle{Max: p.size} }
func (p *pending) At(x, y int) color.Color { return p.finish().At(x, y) }

func (p *pending) Opaque() bool {
	stored, _ := Split(p)
	return Opaque(stored)
}
