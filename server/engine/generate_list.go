package engine

import (
	"cmp"
	"context"
	"iter"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/lists"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

// GenerateList makes a picture for each row of a file, unless an earlier call has.
func (e *Engine) GenerateList(ctx context.Context, by call.Caller, req lists.Prompts) (*lists.Result, error) {
	opts := req.Defaults.ModelOptions
	return performPaid(ctx, e, by, imageTool, nil, func(ctx context.Context, paid *paidCall) (*lists.Result, error) {
		list, err := lists.OfPrompts(ctx, paid.listEnv(opts), req)
		if err != nil {
			return nil, err
		}
		defer list.Close()
		if err := paid.pickModel(ctx, call.TaskImage, opts, req.Defaults.Needs()...); err != nil {
			return nil, err
		}
		c := paid.over(list, opts)
		expected, err := c.check(ctx, pictureRow)
		switch {
		case err != nil:
		case opts.Economy && !opts.DryRun && len(expected) > 0:
			err = c.runAsBatch(ctx, expected)
		default:
			err = c.run(ctx, expected, pictureRow)
		}
		if err != nil {
			return nil, err
		}
		return list.Result(ctx, req.Defaults.Options)
	})
}

// orderPicture checks a row's request, and writes it for the model.
func (c *paidCall) orderPicture(ctx context.Context, req imagegen.Request) (*imagegen.Order, error) {
	if req.Grounding && c.model.Model != nil && !c.model.Facts().Can(providers.CanGround) {
		return nil, call.Invalid("%s cannot search the web; leave grounding out, or use another model", c.model.ID)
	}
	order, err := c.maker().Plan(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := order.Prepare(ctx, c.model); err != nil {
		order.Close()
		return nil, err
	}
	return order, nil
}

func pictureRow(ctx context.Context, c *paidCall, row *lists.Row) (*lists.Order, error) {
	order, err := c.orderPicture(ctx, row.Picture)
	if err != nil {
		return nil, err
	}
	send := func(ctx context.Context, receipt *lists.Receipt) (lists.Made, error) {
		holds, err := c.tab.Hold(ctx, order.Expected, 1)
		if err != nil {
			return lists.Made{}, err
		}
		got, err := c.generate(ctx, holds[0], call.SlowTimeout, order.Request)
		if err != nil {
			return lists.Made{}, err
		}
		defer got.discard()
		if len(got.Media) > 0 {
			receipt.Received(got.last().Data(), holds[0].ID())
		}
		item := receipt.Around(c.Call, row.Picture.OutputPath, func() output.Item {
			return savePictures(context.WithoutCancel(ctx), order.Maker, order.Finish, 0, c.payer(holds[0]), got)
		})
		return lists.Made{Files: item.Files}, item.Err
	}
	finish := func(ctx context.Context, reply *files.Spool, paidBy usage.CallID) (item output.Item) {
		item.Files, item.Err = order.Save(ctx, order.Finish, 0, &output.Payer{Call: paidBy, Model: c.model.ID}, []*files.Spool{reply})
		return item
	}
	return &lists.Order{Expected: order.Expected, Send: send, Finish: finish, Close: order.Close}, nil
}

// runAsBatch sends the rows that are due as one economy batch. Whichever process collects it records them in the list.
func (c listCall) runAsBatch(ctx context.Context, expected []providers.Usage) error {
	if err := c.LeaveTo(c.job.ID); err != nil {
		return err
	}
	job, err := c.sendBatch(ctx, expected, c.batchOrders(ctx))
	if err != nil {
		return err
	}
	items, err := job.collect(ctx)
	if err != nil {
		return err
	}
	return c.RecordBatch(items)
}

func (c listCall) batchOrders(ctx context.Context) iter.Seq2[batchOrder, error] {
	return func(yield func(batchOrder, error) bool) {
		for row, err := range c.Due() {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				yield(batchOrder{}, err)
				return
			}
			own := c.forRow(row, c.model)
			order, err := own.orderPicture(ctx, row.Picture)
			goesOn := yield(batchOrder{order, c.Receipt(row)}, err) && err == nil
			if err == nil {
				order.Close()
			}
			if own.in.Scratch.Discard(); !goesOn {
				return
			}
		}
	}
}
