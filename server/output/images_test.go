package output_test

import (
	"bytes"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

func TestPreviewAndInline(t *testing.T) {
	r := enginetest.New(t)
	req := enginetest.ImageAt("a.png")
	if result := r.MustDraw(req); result.Picture != nil {
		t.Error("a picture came unasked")
	}
	req.Inline = true
	if picture := r.MustDraw(req).Picture; picture.MIME != "image/png" || !bytes.Equal(picture.Data, r.Read("a.png")) {
		t.Error("inline is not the file")
	}
	req.Count = 4
	result := r.MustDraw(req)
	r.WantWarning(result.Report, "a preview is attached instead")
	if _, sheet := r.Decoded(result.Picture.Data); sheet.Format != imaging.JPEG || sheet.Width != 260 || sheet.Height != 260 {
		t.Errorf("the contact sheet of four is %+v", sheet)
	}
}
