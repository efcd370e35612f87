package tools

import (
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine"
)

func makeTransparent() Tool {
	return Tool{
		Name: "make_transparent", Title: "Remove a background", set: setEdit, Effect: writesFiles,
		About: "Remove a flat-colour background, with soft edges. Free. For a busy background use generate_image with transparent.",
		Command: Command{
			Parent: "image", Use: "transparent FILE|FOLDER|GLOB", Short: "Remove a flat background",
			Long:    "Remove a flat background, leaving soft edges. Without --out, the result is NAME_transparent.png beside each file.",
			Example: "  gemdeck image transparent logo.jpg",
		},
		params: withOutput(
			inputPath("File, folder or glob").required().operand(),
			text("background_color", "Default: found at the border").or("background", "color").token().
				flag("background").help("`colour` to remove (default the border's)"),
			number("tolerance", "0-100, default 10").inPercent().help("how far a colour may stray, in `percent`").usually(edit.UsualTolerance),
			boolean("everywhere", "Also inside the subject").help("also remove the colour inside the subject"),
		),
		action: jobAction((*engine.Engine).MakeTransparent),
	}
}
