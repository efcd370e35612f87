package providers

import (
	"strings"
	"time"
)

// MaxSpeakers is how many voices one request for speech can have.
const MaxSpeakers = 2

// Speaker gives a voice to the parts that bear a name.
type Speaker struct{ Name, Voice string }

// Voices lists the built-in voices, which alone can speak a dialogue.
func Voices() []string {
	return strings.Fields(`Achernar Achird Algenib Algieba Alnilam Aoede Autonoe Callirrhoe Charon Despina
		Enceladus Erinome Fenrir Gacrux Iapetus Kore Laomedeia Leda Orus Puck Pulcherrima Rasalgethi
		Sadachbia Sadaltager Schedar Sulafat Umbriel Vindemiatrix Zephyr Zubenelgenubi`)
}

// Transcription is what a model that [CanTranscribe] is to note besides the words.
type Transcription struct {
	Speakers  bool // for recordings within [Model.MaxSpeakerSeconds]
	WordTimes bool
}

// Segment is a stretch of a transcript that one person speaks.
type Segment struct {
	Speaker    string // the model's label, such as spk_1
	Text       string
	Start, End time.Duration
	Words      []Word
}

// Word is one word of a [Segment]. Its times count from the start of the recording.
type Word struct {
	Text       string
	Start, End time.Duration
}
