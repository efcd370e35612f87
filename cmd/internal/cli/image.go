package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/engine"
)

func newImageCommand(out *printer, eng engineFunc) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "image",
		Short: "Edit and convert images on this computer, for free",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	out.addJSONFlag(cmd)
	cmd.AddCommand(newTransformCommand(out, eng), newAdjustCommand(out, eng), newCompositeCommand(out, eng), newCombineCommand(out, eng),
		newBatchCommand(out, eng), newConvertCommand(out, eng), newTransparentCommand(out, eng), newValidateCommand(out, eng))
	return cmd
}

// writeImages runs an operation that writes pictures, and shows them.
func writeImages[Request any](cmd *cobra.Command, out *printer, operation func(context.Context, engine.Caller, Request) (*engine.ImageResult, error), req Request) error {
	result, err := callEngine(cmd.Context(), out, operation, req)
	if err != nil {
		return err
	}
	return out.showImages(result)
}

func newTransformCommand(out *printer, eng engineFunc) *cobra.Command {
	var req engine.TransformImageRequest
	var resize engine.Resize
	ops := &req.Operations
	cmd := &cobra.Command{
		Use:     "transform FILE",
		Short:   "Crop, resize, rotate and mirror, in that order",
		Example: "  gemdeck image transform photo.heic --width 1200 --height 630 --fit cover --out card.jpg",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.InputPath, ops.Resize = args[0], resizeIfGiven(cmd, resize)
			return writeImages(cmd, out, eng().TransformImage, req)
		},
	}
	flags := cmd.Flags()
	flags.Func("crop", "keep the rectangle `LEFT,TOP,WIDTH,HEIGHT`", func(value string) error {
		crop := &engine.Crop{}
		if _, err := fmt.Sscanf(strings.ReplaceAll(value, " ", "")+";", "%d,%d,%d,%d;", &crop.Left, &crop.Top, &crop.Width, &crop.Height); err != nil {
			return exit.Usagef("give four whole numbers: LEFT,TOP,WIDTH,HEIGHT")
		}
		ops.Crop = crop
		return nil
	})
	addResizeFlags(cmd, &resize, imaging.FitInside)
	flags.Float64Var(&ops.Rotate, "rotate", 0, "`degrees` clockwise")
	flags.BoolVar(&ops.Flip, "flip", false, "mirror top to bottom")
	flags.BoolVar(&ops.Flop, "flop", false, "mirror left to right")
	flags.StringVar(&ops.Background, "background", "", "`colour` of padding, rotated corners and transparent areas (default transparent)")
	addOutputFlags(cmd, &req.OutputOptions)
	return cmd
}

func newAdjustCommand(out *printer, eng engineFunc) *cobra.Command {
	var req engine.AdjustImageRequest
	var brightness, saturation, sharpen float64
	adjust := &req.Adjustments
	cmd := &cobra.Command{
		Use:     "adjust FILE",
		Short:   "Blur, sharpen or recolour",
		Example: "  gemdeck image adjust photo.jpg --brightness 1.1 --sharpen 1 --out crisp.jpg",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.InputPath = args[0]
			adjust.Brightness, adjust.Saturation = ifGiven(cmd, "brightness", brightness), ifGiven(cmd, "saturation", saturation)
			adjust.Sharpen = ifGiven(cmd, "sharpen", engine.Sharpen{Sigma: &sharpen})
			return writeImages(cmd, out, eng().AdjustImage, req)
		},
	}
	flags := cmd.Flags()
	flags.Float64Var(&adjust.Blur, "blur", 0, "`sigma` in pixels, 0.3 to 1000")
	flags.Float64Var(&sharpen, "sharpen", 0, "`sigma` in pixels, 0.5 to 10")
	flags.BoolVar(&adjust.Grayscale, "grayscale", false, "remove all colour")
	flags.StringVar(&adjust.Tint, "tint", "", "`colour` that replaces every hue")
	flags.Float64Var(&brightness, "brightness", 1, "`multiplier`, 0 to 2")
	flags.Float64Var(&saturation, "saturation", 1, "`multiplier`, 0 to 2")
	flags.Float64Var(&adjust.Hue, "hue", 0, "`degrees` to turn each hue")
	flags.BoolVar(&adjust.Normalize, "normalize", false, "stretch the contrast")
	addOutputFlags(cmd, &req.OutputOptions)
	return cmd
}

func newCompositeCommand(out *printer, eng engineFunc) *cobra.Command {
	var req engine.CompositeImagesRequest
	var overlay engine.Overlay
	var left, top int
	cmd := &cobra.Command{
		Use:     "composite BASE OVERLAY...",
		Short:   "Lay images on top of another",
		Long:    "Lay images on top of BASE, the first lowest. The flags apply to every OVERLAY.",
		Example: "  gemdeck image composite photo.jpg logo.png --gravity southeast --opacity 0.6 --out marked.jpg",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.BaseImage, overlay.Left, overlay.Top = args[0], ifGiven(cmd, "left", left), ifGiven(cmd, "top", top)
			for _, overlay.Input = range args[1:] {
				req.Overlays = append(req.Overlays, overlay)
			}
			return writeImages(cmd, out, eng().CompositeImages, req)
		},
	}
	addChoiceFlag(cmd, &overlay.Gravity, "gravity", "center", imaging.Gravities())
	addChoiceFlag(cmd, &overlay.Blend, "blend", imaging.Over, imaging.Blends())
	flags := cmd.Flags()
	flags.IntVar(&left, "left", 0, "`pixels` from the left edge, in place of gravity")
	flags.IntVar(&top, "top", 0, "`pixels` from the top edge, in place of gravity")
	overlay.Opacity = flags.Float64("opacity", 1, "0 to 1")
	addOutputFlags(cmd, &req.OutputOptions)
	return cmd
}

func newCombineCommand(out *printer, eng engineFunc) *cobra.Command {
	var req engine.CombineImagesRequest
	cmd := &cobra.Command{
		Use:     "combine FILE FILE...",
		Short:   "Join images in a row, a column or a grid",
		Example: "  gemdeck image combine frames/*.png --columns 8 --out sprites.png",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Images = args
			return writeImages(cmd, out, eng().CombineImages, req)
		},
	}
	addChoiceFlag(cmd, &req.Direction, "direction", imaging.Horizontal, imaging.Directions())
	addChoiceFlag(cmd, &req.Align, "align", "center", imaging.Alignments())
	flags := cmd.Flags()
	flags.IntVar(&req.Columns, "columns", 0, "make a grid this many images wide")
	flags.IntVar(&req.Gap, "gap", 0, "`pixels` between images")
	flags.StringVar(&req.BackgroundColor, "background", "", "`colour` behind the images (default transparent)")
	addOutputFlags(cmd, &req.OutputOptions)
	return cmd
}

func newBatchCommand(out *printer, eng engineFunc) *cobra.Command {
	var req engine.BatchProcessRequest
	var resize engine.Resize
	ops := &req.Operations
	cmd := &cobra.Command{
		Use:     "batch FOLDER|GLOB|FILE... --out FOLDER",
		Short:   "Resize, convert or compress many images",
		Example: "  gemdeck image batch photos --width 1600 --format webp --out site/img",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.InputPaths, ops.Resize = args, resizeIfGiven(cmd, resize)
			return writeImages(cmd, out, eng().BatchProcess, req)
		},
	}
	addResizeFlags(cmd, &resize, imaging.FitCover)
	flags := cmd.Flags()
	flags.StringVarP(&req.OutputDir, "out", "o", "", "`folder` to write to")
	flags.StringVar(&ops.Format, "format", "", "such as webp (default each image's own)")
	flags.IntVar(&ops.Quality, "quality", 0, "1 to 100, for lossy formats")
	flags.StringVar(&ops.Prefix, "prefix", "", "put before each name")
	flags.StringVar(&ops.Suffix, "suffix", "", "put after each name")
	req.Overwrite = flags.Bool("overwrite", true, "replace media files that are there, keeping copies")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}

func newConvertCommand(out *printer, eng engineFunc) *cobra.Command {
	var req engine.ConvertImageRequest
	cmd := &cobra.Command{
		Use:   "convert FILE",
		Short: "Change the format, make icons, or compress to a file size",
		Example: `  gemdeck image convert logo.png --sizes 16,32,48 --out favicon.ico
  gemdeck image convert photo.png --max-bytes 200KB --out photo.webp`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.InputPath = args[0]
			return writeImages(cmd, out, eng().ConvertImage, req)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&req.Format, "format", "", "such as webp, when --out has no extension")
	flags.IntSliceVar(&req.Sizes, "sizes", nil, "sides of square icons: all in one .ico, or else a file each")
	flags.Func("max-bytes", "use the best quality that fits this `size`, such as 200KB", func(value string) error {
		size, err := humanize.ParseBytes(value)
		req.MaxBytes = int(size)
		return err
	})
	addOutputFlags(cmd, &req.OutputOptions)
	return cmd
}

func newTransparentCommand(out *printer, eng engineFunc) *cobra.Command {
	var req engine.MakeTransparentRequest
	cmd := &cobra.Command{
		Use:     "transparent FILE|FOLDER|GLOB",
		Short:   "Remove a flat background",
		Long:    "Remove a flat background, leaving soft edges. Without --out, the result is NAME_transparent.png beside each file.",
		Example: "  gemdeck image transparent logo.jpg",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.InputPath = args[0]
			return writeImages(cmd, out, eng().MakeTransparent, req)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&req.BackgroundColor, "background", "", "`colour` to remove (default the border's)")
	req.Tolerance = flags.Float64("tolerance", engine.UsualTolerance, "how far a colour may stray, in `percent`")
	flags.BoolVar(&req.Everywhere, "everywhere", false, "also remove the colour inside the subject")
	addOutputFlags(cmd, &req.OutputOptions)
	return cmd
}

func newValidateCommand(out *printer, eng engineFunc) *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE",
		Short: "Check that an image is whole, and describe it",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := callEngine(cmd.Context(), out, eng().ValidateImage, engine.ValidateImageRequest{Path: args[0]})
			if err != nil {
				return err
			}
			out.show(v, func() {
				if v.Valid {
					out.Printf("valid: %d×%d %s, %s, %g%% transparent", v.Width, v.Height, v.Format, humanize.Bytes(uint64(v.Bytes)), v.TransparentPercent)
				} else {
					out.Printf("not valid: %s", v.Reason)
				}
				out.noteReport(v.Report)
			})
			if !v.Valid {
				return exit.Reported(exit.Failure)
			}
			return nil
		},
	}
}

func addResizeFlags(cmd *cobra.Command, resize *engine.Resize, usual imaging.Fit) {
	cmd.Flags().IntVar(&resize.Width, "width", 0, "resize to this many `pixels` across")
	cmd.Flags().IntVar(&resize.Height, "height", 0, "resize to this many `pixels` down")
	addChoiceFlag(cmd, &resize.Fit, "fit", usual, imaging.Fits())
}

func resizeIfGiven(cmd *cobra.Command, resize engine.Resize) *engine.Resize {
	return cmp.Or(ifGiven(cmd, "width", resize), ifGiven(cmd, "height", resize), ifGiven(cmd, "fit", resize))
}

// addChoiceFlag leaves the default, and the check, to the engine.
func addChoiceFlag[T ~string](cmd *cobra.Command, value *string, name string, usual T, choices []T) {
	cmd.Flags().StringVar(value, name, "", fmt.Sprintf("%s (default %s)", strings.Join(stringsOf(choices), ", "), usual))
	completeFlag(cmd, name, choices...)
}

func ifGiven[T any](cmd *cobra.Command, flag string, value T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return &value
}
