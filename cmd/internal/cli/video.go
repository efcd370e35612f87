package cli

import (
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/engine"
)

func newVideoCommand(out *printer, eng engineFunc) *cobra.Command {
	var req engine.GenerateVideoRequest
	cmd := &cobra.Command{
		Use:   "video [PROMPT]",
		Short: "Generate a short video with sound",
		Long: "Generate an MP4 file, and print its path. Without PROMPT, or with -, the prompt is read from stdin.\n" +
			"If this command is stopped, `gemdeck jobs` or any running gemdeck server collects the video.",
		Example: `  gemdeck video "waves at dusk" --dry-run
  gemdeck video "the boat sails away" --ref boat.jpg --duration 4 --out boat.mp4 --confirm-paid`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Prompt, err = promptFrom(cmd.Context(), out, args); err != nil {
				return err
			}
			result, err := callEngine(cmd.Context(), out, eng().GenerateVideo, req)
			if err == nil {
				out.showRecording(result)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&req.InputImages, "ref", nil, "`image` to animate or draw from; repeatable")
	flags.IntVar(&req.DurationSeconds, "duration", engine.DefaultVideoSeconds, "length in `seconds`")
	flags.StringVar(&req.AspectRatio, "aspect", "", "16:9 or 9:16")
	flags.StringVar(&req.Resolution, "resolution", engine.DefaultResolution, "360p, 720p, 1080p or 4k")
	flags.StringVarP(&req.OutputPath, "out", "o", "", ".mp4 file to write, or a folder")
	req.Overwrite = addOverwriteFlag(cmd)
	completeFlag(cmd, "aspect", "16:9", "9:16")
	completeFlag(cmd, "resolution", "360p", "720p", "1080p", "4k")
	addModelFlags(cmd, out, eng, &req.ModelOptions)
	return cmd
}
