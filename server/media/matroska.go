package media

import (
	"bufio"
	"io"
	"slices"

	"github.com/at-wat/ebml-go"
)

// readMatroska reads the tracks of an MKV or WebM file. Browsers record H.264
// under the name WebM, so the codecs decide which of the two it is.
func (i *Info) readMatroska(data *io.SectionReader) {
	const (
		videoTrack, soundTrack = 1, 2
		tracksWithin           = 16 << 20
	)
	var file struct {
		Segment struct {
			Tracks struct {
				TrackEntry []struct {
					TrackType uint64
					CodecID   string
				}
			} `ebml:"Tracks,stop"`
		}
	}
	// Stopping at the tracks is reported as an error too.
	_ = ebml.Unmarshal(bufio.NewReader(io.NewSectionReader(data, 0, tracksWithin)), &file, ebml.WithMaxLeafElementSize(tracksWithin))

	container := i.MIME[len("video/"):]
	for _, track := range file.Segment.Tracks.TrackEntry {
		switch {
		case track.TrackType == soundTrack:
			i.soundTracks++
		case track.TrackType == videoTrack && i.videoCodec == "":
			i.videoCodec = track.CodecID
		default:
			continue
		}
		if !slices.Contains([]string{"V_VP8", "V_VP9", "V_AV1", "A_OPUS", "A_VORBIS"}, track.CodecID) {
			container = "matroska"
		}
	}
	i.MIME, i.Silent = "video/"+container, i.videoCodec != "" && i.soundTracks == 0
	if i.videoCodec == "" && i.soundTracks > 0 {
		i.MIME = "audio/" + container
	}
}
