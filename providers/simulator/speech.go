package simulator

import (
	"encoding/binary"
	"math"
)

const (
	wavHeaderBytes        = 44
	sampleRate            = 24000
	speechTokensPerSecond = 25
)

// speechWAV returns a 16-bit mono WAV that lasts as long as the given audio tokens:
// a soft note for each syllable that the text might have.
func speechWAV(tokens int64) []byte {
	samples := int(tokens) * sampleRate / speechTokensPerSecond
	le := binary.LittleEndian
	wav := append(make([]byte, 0, wavHeaderBytes+2*samples), "RIFF"...)
	wav = le.AppendUint32(wav, uint32(wavHeaderBytes-8+2*samples))
	wav = le.AppendUint32(append(wav, "WAVEfmt "...), 16)
	wav = le.AppendUint16(le.AppendUint16(wav, 1), 1) // PCM, one channel
	wav = le.AppendUint32(le.AppendUint32(wav, sampleRate), 2*sampleRate)
	wav = le.AppendUint16(le.AppendUint16(wav, 2), 16) // bytes a frame, bits a sample
	wav = le.AppendUint32(append(wav, "data"...), uint32(2*samples))

	const syllable = sampleRate / 4
	notes := [...]float64{220, 262, 330, 294, 262, 196}
	for i := range samples {
		at := float64(i % syllable)
		wave := math.Sin(2 * math.Pi * notes[i/syllable%len(notes)] * at / sampleRate)
		wav = le.AppendUint16(wav, uint16(int16(6000*wave*math.Sin(math.Pi*at/syllable))))
	}
	return wav
}
