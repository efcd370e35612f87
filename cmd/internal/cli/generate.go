package cli

import (
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/engine"
)

func newGenerateCommand(out *printer, eng engineFunc) *cobra.Command {
	var req engine.GenerateImageRequest
	cmd := &cobra.Command{
		Use:   "generate [PROMPT]",
		Short: "Generate, edit or compose images",
		Long: "Generate images from a prompt, or edit and compose the ones given with --ref. It prints each saved path.\n" +
			"With - as PROMPT, or with neither PROMPT nor --ref, the prompt is read from stdin.",
		Example: `  gemdeck generate "a lighthouse at dusk" --out hero.jpg --width 1200 --height 630
  gemdeck generate "make it winter" --ref photo.jpg --out winter.png --count 4`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 || len(req.InputImages) == 0 {
				if req.Prompt, err = promptFrom(cmd.Context(), out, args); err != nil {
					return err
				}
			}
			return writeImages(cmd, out, eng().GenerateImage, req)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&req.InputImages, "ref", nil, "`image` to edit or draw from; repeatable")
	flags.IntVarP(&req.Count, "count", "n", 1, "number of variations, up to 10")
	flags.StringVar(&req.AspectRatio, "aspect", "", "aspect ratio, such as 16:9")
	flags.StringVar(&req.ImageSize, "size", "", "1K, 2K or 4K")
	flags.IntVar(&req.Width, "width", 0, "exact width in pixels")
	flags.IntVar(&req.Height, "height", 0, "exact height in pixels")
	flags.IntVar(&req.MaxWidth, "max-width", 0, "shrink to this width")
	flags.IntVar(&req.MaxHeight, "max-height", 0, "shrink to this height")
	flags.BoolVar(&req.Transparent, "transparent", false, "give the picture a transparent background")
	flags.StringVar(&req.Mask, "mask", "", "`image` that is white where the first --ref may change")
	flags.BoolVar(&req.Grounding, "grounding", false, "let the model search the web, at extra cost")
	completeFlag(cmd, "size", "1K", "2K", "4K")
	addOutputFlags(cmd, &req.OutputOptions)
	addModelFlags(cmd, out, eng, &req.ModelOptions)
	return cmd
}
