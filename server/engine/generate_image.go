package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
)

const imageTool = "generate_image"

// GenerateImage asks a model for pictures, and saves them in the format and size asked for.
func (e *Engine) GenerateImage(ctx context.Context, by call.Caller, req imagegen.Request) (*output.ImageResult, error) {
	return performPaid(ctx, e, by, imageTool, req, func(ctx context.Context, c *paidCall) (*output.ImageResult, error) {
		order, err := c.maker().Plan(ctx, req)
		if err != nil {
			return nil, err
		}
		closeOrder := sync.OnceFunc(order.Close)
		defer closeOrder()
		if err := c.pickModel(ctx, call.TaskImage, req.ModelOptions, req.Needs()...); err != nil {
			return nil, err
		}
		if err := order.Prepare(ctx, c.model); err != nil {
			return nil, err
		}
		var items []output.Item
		if req.Economy {
			items, err = c.generateInBatch(ctx, order, closeOrder)
		} else {
			items, err = c.generateAll(ctx, order)
		}
		if err != nil || req.DryRun {
			return &output.ImageResult{Images: []output.File{}}, err
		}
		result, err := output.Gather(items)
		if err == nil {
			c.out.Attach(context.WithoutCancel(ctx), result, req.Options) // a retry may come for it
		}
		return result, err
	})
}

func (f frame) maker() imagegen.Maker { return imagegen.Maker{Call: f.Call, In: f.in, Out: f.out} }

// generateInBatch sends the order's variations as a batch, and has it closed before the long wait.
func (c *paidCall) generateInBatch(ctx context.Context, order *imagegen.Order, closeOrder func()) ([]output.Item, error) {
	expected := slices.Repeat([]providers.Usage{order.Expected}, order.Finish.To.Count)
	job, err := c.sendBatch(ctx, expected, func(yield func(batchOrder, error) bool) { yield(batchOrder{Order: order}, nil) })
	closeOrder()
	if err != nil || job == nil {
		return nil, err
	}
	return job.collect(ctx)
}

// generateAll sends one request for each of the order's variations, all at once.
func (c *paidCall) generateAll(ctx context.Context, order *imagegen.Order) ([]output.Item, error) {
	holds, err := c.tab.Hold(ctx, order.Expected, order.Finish.To.Count)
	if holds == nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c.Progress("Generating with %s", c.model.ID)
	variations := make([]output.Item, len(holds))
	var running sync.WaitGroup
	var finished atomic.Int32
	for i, h := range holds {
		running.Go(func() {
			got, err := c.generate(ctx, h, call.SlowTimeout, order.Request)
			if err != nil {
				if variations[i].Err = err; failsEveryRequest(err) {
					stop(err)
				}
				return
			}
			defer got.discard()
			variations[i] = savePictures(context.WithoutCancel(ctx), order.Maker, order.Finish, i, c.payer(h), got)
			c.Progress("%d of %d finished", finished.Add(1), len(holds))
		})
	}
	running.Wait()
	return variations, nil
}

// savePictures saves what came in the reply to request i, or explains why nothing did.
func savePictures(ctx context.Context, maker imagegen.Maker, finish imagegen.Finish, i int, paidBy *output.Payer, got *answer) output.Item {
	item := output.Item{Text: excerpt(got.Text), Sources: got.Sources}
	if code := spend.MissingOutputCode(providers.Image, got.Reply); code != "" {
		item.Err = refusal(code, "image", got.Reply)
		return item
	}
	item.Files, item.Err = maker.Save(ctx, finish, i, paidBy, got.media())
	return item
}

// failsEveryRequest reports whether the other requests of a batch would fail the same way.
func failsEveryRequest(err error) bool {
	return slices.Contains([]call.Code{call.QuotaExceeded, call.InvalidAPIKey, call.ModelUnavailable}, call.AsError(err).Code)
}
