package output_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/output"
)

func TestAnEditInPlaceKeepsItsLocationFromTheAgent(t *testing.T) {
	r := enginetest.New(t)
	const place = "51.5007N 0.1246W"
	photo := r.Encoded(enginetest.Gradient(40, 30), imaging.JPEG)
	r.Write("photo.jpg", slices.Concat(photo[:2], []byte{0xff, 0xfe, 0, byte(2 + len(place))}, []byte(place), photo[2:]))

	result, err := r.ConvertImage(t.Context(), call.Caller{}, edit.ConvertImageRequest{
		InputPath: "photo.jpg", Options: output.Options{OutputPath: "photo.jpg", Inline: true},
	})
	r.Check(err)
	if !bytes.Contains(r.Read("photo.jpg"), []byte(place)) || !bytes.Equal(result.Picture.Data, photo) {
		t.Error("the file lost its location, or the inline copy has it")
	}
}
