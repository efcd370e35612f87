package tools

import "github.com/gemdeck/gemdeck/server/engine"

func convertImage() Tool {
	return Tool{
		Name: "convert_image", Title: "Convert an image", set: setEdit, Effect: writesFiles,
		About: "Save one image or data URI as png, jpg, webp, avif, gif, tiff, bmp, heic, ico or svg; make a favicon or icon set; or compress to a file size. Free.",
		Command: Command{
			Parent: "image", Use: "convert FILE", Short: "Change the format, make icons, or compress to a file size",
			Example: `  gemdeck image convert logo.png --sizes 16,32,48 --out favicon.ico
  gemdeck image convert photo.png --max-bytes 200KB --out photo.webp`,
		},
		params: withOutput(
			inputPath("").required().operand(),
			text("format", "If output_path has no extension").or("output_format").token().help("such as webp, when --out has no extension"),
			listOf(pixels("sizes", "Square icons: one .ico, else name-16.png…")).help("sides of square icons: all in one .ico, or else a file each"),
			byteSize("max_bytes", "Best quality that fits").help("use the best quality that fits this `size`, such as 200KB"),
		),
		action: jobAction((*engine.Engine).ConvertImage),
	}
}
