package engine

import (
	"context"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/output"
)

// performEdit is perform for one of the free picture tools.
func performEdit[Request any, R call.Result](ctx context.Context, e *Engine, by call.Caller, tool string, method func(edit.Editor, context.Context, Request) (R, error), req Request) (R, error) {
	return perform(ctx, e, by, tool, func(ctx context.Context, f frame) (R, error) {
		return method(edit.New(f.Call, f.in, f.out), ctx, req)
	})
}

// ValidateImage runs [edit.Editor.ValidateImage].
func (e *Engine) ValidateImage(ctx context.Context, by call.Caller, req edit.ValidateImageRequest) (*edit.Validation, error) {
	return performEdit(ctx, e, by, "validate_image", edit.Editor.ValidateImage, req)
}

// TransformImage runs [edit.Editor.TransformImage].
func (e *Engine) TransformImage(ctx context.Context, by call.Caller, req edit.TransformImageRequest) (*output.ImageResult, error) {
	return performEdit(ctx, e, by, "transform_image", edit.Editor.TransformImage, req)
}

// AdjustImage runs [edit.Editor.AdjustImage].
func (e *Engine) AdjustImage(ctx context.Context, by call.Caller, req edit.AdjustImageRequest) (*output.ImageResult, error) {
	return performEdit(ctx, e, by, "adjust_image", edit.Editor.AdjustImage, req)
}

// CompositeImages runs [edit.Editor.CompositeImages].
func (e *Engine) CompositeImages(ctx context.Context, by call.Caller, req edit.CompositeImagesRequest) (*output.ImageResult, error) {
	return performEdit(ctx, e, by, "composite_images", edit.Editor.CompositeImages, req)
}

// CombineImages runs [edit.Editor.CombineImages].
func (e *Engine) CombineImages(ctx context.Context, by call.Caller, req edit.CombineImagesRequest) (*edit.Sheet, error) {
	return performEdit(ctx, e, by, "combine_images", edit.Editor.CombineImages, req)
}

// BatchProcess runs [edit.Editor.BatchProcess].
func (e *Engine) BatchProcess(ctx context.Context, by call.Caller, req edit.BatchProcessRequest) (*output.ImageResult, error) {
	return performEdit(ctx, e, by, "batch_process", edit.Editor.BatchProcess, req)
}

// ConvertImage runs [edit.Editor.ConvertImage].
func (e *Engine) ConvertImage(ctx context.Context, by call.Caller, req edit.ConvertImageRequest) (*edit.Conversion, error) {
	return performEdit(ctx, e, by, "convert_image", edit.Editor.ConvertImage, req)
}

// MakeTransparent runs [edit.Editor.MakeTransparent].
func (e *Engine) MakeTransparent(ctx context.Context, by call.Caller, req edit.MakeTransparentRequest) (*output.ImageResult, error) {
	return performEdit(ctx, e, by, "make_transparent", edit.Editor.MakeTransparent, req)
}

// CompareImages runs [edit.Editor.CompareImages].
func (e *Engine) CompareImages(ctx context.Context, by call.Caller, req edit.CompareImagesRequest) (*edit.Comparison, error) {
	return performEdit(ctx, e, by, "compare_images", edit.Editor.CompareImages, req)
}
