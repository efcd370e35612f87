package locate_test

import (
	"image"
	"testing"

	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/locate"
)

func FuzzRead(f *testing.F) {
	f.Add(`{"answer":"here","boxes":[{"view":1,"label":"a","box_2d":[900,10,1000,500]},{"view":2,"label":"a","box_2d":[0,10,200,500.5]}]}`)
	page := image.Rect(0, 0, 100, 380)
	shown := []input.Shown{{Source: "page.png", Views: []input.View{{Area: image.Rect(0, 0, 100, 200)}, {Area: image.Rect(0, 180, 100, 380)}}}}
	f.Fuzz(func(t *testing.T, reply string) {
		found, _ := locate.Read(reply, shown)
		for _, b := range found.Boxes {
			if box := image.Rect(b.Left, b.Top, b.Left+b.Width, b.Top+b.Height); b.Width < 1 || b.Height < 1 || !box.In(page) {
				t.Errorf("%+v is not on the page", b)
			}
		}
	})
}
