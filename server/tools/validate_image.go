package tools

import "github.com/gemdeck/gemdeck/server/engine"

func validateImage() Tool {
	return Tool{
		Name: "validate_image", Title: "Validate an image", set: setEdit, Effect: readsRemotely,
		About:   "Get an image's dimensions, format, transparency, background colour and content box, and check that it decodes. Free. For what it shows, use analyze_image.",
		Command: Command{Parent: "image", Use: "validate FILE", Short: "Check that an image is whole, and describe it"},
		params:  []param{path("path", "").asPictureSource().required().operand()},
		action:  jobAction((*engine.Engine).ValidateImage),
	}
}
