package tools

import "github.com/gemdeck/gemdeck/server/engine"

func convertImage() Tool {
	return Tool{
		Name: "convert_image", Title: "Convert an image", set: setEdit, Effect: writesFiles,
		About: "Save one image or data URI as png, jpg, webp, avif, gif, tiff, bmp, heic, ico or svg; make a favicon, app icons or responsive sizes; or compress to a file size. Free.",
		Command: Command{
			Parent: "image", Use: "convert FILE", Short: "Change the format, make icons or responsive sizes, or compress to a file size",
			Example: `  gemdeck image convert logo.png --sizes 16,32,48 --out favicon.ico
  gemdeck image convert hero.png --widths 640,1280 --formats avif,webp,jpg --out site/hero
  gemdeck image convert photo.png --max-bytes 200KB --out photo.webp`,
		},
		params: withOutput(
			inputPath("").required().operand(),
			text("format", "If output_path has no extension").or("output_format").token().help("such as webp, when --out has no extension"),
			listOf(pixels("sizes", "Square icons: one .ico, else name-16.png…")).help("sides of square icons: all in one .ico, or else a file each"),
			number("padding", "Percent of each side").inPercent().help("`percent` of an icon's side to leave around the picture").
				doc("Percent of an icon's side to leave on each side, up to 45. 0.1 is read as 10"),
			text("background", "Colour behind").or("background_color").token().help("`colour` behind the picture (default transparent)"),
			listOf(pixels("widths", "name-640.webp…, with srcset")).or("width").help("widths of a responsive set, never enlarged"),
			listOf(text("formats", "One file each")).help("formats to write, such as avif,webp,jpg"),
			byteSize("max_bytes", "Best quality that fits").help("use the best quality that fits this `size`, such as 200KB"),
			path("output_dir", "Folder in which a responsive set takes the input's name").unlisted().noFlag(),
		),
		action: jobAction((*engine.Engine).ConvertImage),
	}
}
