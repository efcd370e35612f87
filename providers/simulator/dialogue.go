package simulator

import (
	"fmt"
	"slices"
	"strings"
)

type voiceConfig struct {
	Voice               string
	PrebuiltVoiceConfig struct{ VoiceName string }
}

type speechConfig struct {
	LanguageCode            string
	VoiceConfig             *voiceConfig
	MultiSpeakerVoiceConfig *struct {
		SpeakerVoiceConfigs []struct {
			Speaker     string
			VoiceConfig voiceConfig
		}
	}
}

// Turn is one text part of a request for speech.
type Turn struct{ Speaker, Voice, Text string }

const voices = `achernar achird algenib algieba alnilam aoede autonoe callirrhoe charon despina enceladus erinome
	fenrir gacrux iapetus kore laomedeia leda orus puck pulcherrima rasalgethi sadachbia sadaltager schedar
	sulafat umbriel vindemiatrix zephyr zubenelgenubi`

func (v voiceConfig) name() string { return v.Voice + v.PrebuiltVoiceConfig.VoiceName }

// cast gives each turn its voice, and refuses a dialogue that the service would.
func (c speechConfig) cast(turns []Turn) *apiError {
	cast := map[string]string{}
	if c.VoiceConfig != nil {
		cast[""] = c.VoiceConfig.name()
	}
	if multi := c.MultiSpeakerVoiceConfig; multi != nil {
		if c.VoiceConfig != nil {
			return invalid("voice_config and multi_speaker_voice_config are mutually exclusive.")
		}
		for _, speaker := range multi.SpeakerVoiceConfigs {
			cast[speaker.Speaker] = speaker.VoiceConfig.name()
		}
		if len(cast) != 2 || len(multi.SpeakerVoiceConfigs) != 2 {
			return invalid("The number of enabled_voices must equal 2.")
		}
	}
	for _, voice := range cast {
		if voice != "" && !slices.Contains(strings.Fields(voices), strings.ToLower(voice)) {
			return invalid("Voice name %s is not supported. Allowed voice names are: %s", voice, strings.Join(strings.Fields(voices), ", "))
		}
	}
	for i, turn := range turns {
		var known bool
		if turns[i].Voice, known = cast[turn.Speaker]; !known && (turn.Speaker != "" || c.MultiSpeakerVoiceConfig != nil) {
			return invalid("The speaker %q is not in multi_speaker_voice_config.", turn.Speaker)
		}
	}
	return nil
}

type transcriptionConfig struct {
	Diarization, WordTimestamp      bool
	LanguageCodes, CustomVocabulary []string
	Mode                            string
}

func (o *order) checkTranscription() *apiError {
	const maxSpeakerSeconds = 15 * 60
	switch t := o.transcription; {
	case o.model.kind != transcriptionModel:
	case len(o.inputs) != 1 || !o.inputs[0].is("audio"):
		return invalid("This model takes one audio input.")
	case t.Mode == "SMART" && (t.Diarization || t.WordTimestamp):
		return invalid("Timestamps and diarization are incompatible with mode SMART.")
	case t.Diarization && o.inputs[0].seconds() > maxSpeakerSeconds:
		return invalid("Diarization is supported for audio of up to 15 minutes.")
	}
	return nil
}

// transcribe has two people speak a sentence each, spread over the recording.
func (a *answer) transcribe(o order) {
	sentences := []string{"This is a simulated transcript.", "It stands in for the real one."}
	perSentence := min(float64(o.inputs[0].seconds())/2, 3)
	offset := func(seconds float64) string { return fmt.Sprintf("%.3fs", seconds) }
	for i, sentence := range sentences {
		start, words := float64(i)*perSentence, strings.Fields(sentence)
		segment := object{"text": sentence}
		if o.transcription.Diarization {
			segment["speakerLabel"] = fmt.Sprintf("spk_%d", i+1)
		}
		if o.transcription.WordTimestamp {
			var timed []object
			for n, word := range words {
				perWord := perSentence / float64(len(words))
				timed = append(timed, object{"word": word, "startOffset": offset(start + float64(n)*perWord), "endOffset": offset(start + float64(n+1)*perWord)})
			}
			segment["words"] = timed
		}
		a.transcript = append(a.transcript, segment)
		a.usage.OutputText += textTokens(sentence)
	}
}
