// Package imagingtest lets tests make and read picture files without sharing a gate.
package imagingtest

import (
	"context"
	"image"
	"io"

	"github.com/gemdeck/gemdeck/imaging"
)

// Encode is [imaging.Room.Encode] in a room of its own.
func Encode(w io.Writer, img image.Image, f imaging.Format, quality int) error {
	room, err := new(imaging.Gate).Reserve(context.Background(), imaging.Work{})
	if err != nil {
		return err
	}
	defer room.Release()
	return room.Encode(w, img, f, quality)
}

// Decode is [imaging.Room.Decode] in a room of its own.
func Decode(file *io.SectionReader) (image.Image, imaging.Info, error) {
	room, err := new(imaging.Gate).Reserve(context.Background(), imaging.Work{})
	if err != nil {
		return nil, imaging.Info{}, err
	}
	defer room.Release()
	return room.Decode(file)
}
