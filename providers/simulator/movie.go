package simulator

import (
	"encoding/binary"
	"slices"
)

// stillMP4 returns an MP4 that shows one JPEG picture for the given time.
func stillMP4(frame []byte, width, height, seconds int) []byte {
	const (
		timescale = 1000
		one       = 1 << 16 // in 16.16 fixed point
	)
	length := seconds * timescale
	identity := words(one, 0, 0, 0, one, 0, 0, 0, 1<<30)
	brand := box("ftyp", []byte("isom"), words(0), []byte("isommp41"))
	description := box("jpeg", words(0, 1, 0, 0, 0, 0, width<<16|height, 72*one, 72*one, 0), []byte{0, 1}, make([]byte, 32), []byte{0, 24, 0xff, 0xff})
	samples := box("stbl",
		box("stsd", words(0, 1), description),
		box("stts", words(0, 1, 1, length)),
		box("stsc", words(0, 1, 1, 1, 1)),
		box("stsz", words(0, len(frame), 1)),
		box("stco", words(0, 1, len(brand)+8)))
	track := box("trak",
		box("tkhd", words(3, 0, 0, 1, 0, length, 0, 0, 0, 0), identity, words(width*one, height*one)),
		box("mdia",
			box("mdhd", words(0, 0, 0, timescale, length, 0)),
			box("hdlr", words(0, 0), []byte("vide"), make([]byte, 13)),
			box("minf", box("vmhd", words(1, 0, 0)), box("dinf", box("dref", words(0, 1), box("url ", words(1)))), samples)))
	header := box("mvhd", words(0, 0, 0, timescale, length, one, 1<<24, 0, 0), identity, words(0, 0, 0, 0, 0, 0, 2))
	return slices.Concat(brand, box("mdat", frame), box("moov", header, track))
}

func box(name string, content ...[]byte) []byte {
	body := slices.Concat(content...)
	return slices.Concat(words(8+len(body)), []byte(name), body)
}

func words(values ...int) (out []byte) {
	for _, v := range values {
		out = binary.BigEndian.AppendUint32(out, uint32(v))
	}
	return out
}
