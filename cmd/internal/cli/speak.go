package cli

import (
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/engine"
)

func newSpeakCommand(out *printer, eng engineFunc) *cobra.Command {
	var req engine.GenerateSpeechRequest
	cmd := &cobra.Command{
		Use:   "speak [TEXT]",
		Short: "Read text aloud into a WAV file",
		Long:  "Read text aloud into a WAV file, and print its path. Without TEXT, or with -, the text is read from stdin.",
		Example: `  gemdeck speak "The build has passed" --out passed.wav
  gemdeck speak --voice Puck --style "calm and slow" < chapter.txt`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Text, err = promptFrom(cmd.Context(), out, args); err != nil {
				return err
			}
			result, err := callEngine(cmd.Context(), out, eng().GenerateSpeech, req)
			if err == nil {
				out.showRecording(result)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&req.Voice, "voice", engine.DefaultVoice, "voice, such as Puck, Charon or Aoede")
	flags.StringVar(&req.Style, "style", "", "how to speak; this is not read aloud")
	flags.StringVarP(&req.OutputPath, "out", "o", "", ".wav file to write, or a folder")
	req.Overwrite = addOverwriteFlag(cmd)
	addModelFlags(cmd, out, eng, &req.ModelOptions)
	return cmd
}
