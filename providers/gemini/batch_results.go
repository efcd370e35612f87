package gemini

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/wire"
)

// ReadBatch downloads a batch's results, and hands each on as it arrives. A
// damaged line among whole ones is passed over.
func (c *Client) ReadBatch(ctx context.Context, results string, nextSink func() providers.Sink, use func(providers.BatchResult) error) error {
	x := &exchange{}
	var stopped error
	err := c.do(ctx, x, func(ctx context.Context, sdk *genai.Client) error {
		body, err := x.openDownload(ctx, sdk, results)
		if err != nil {
			return err
		}
		defer body.Close()
		var damage error // of the last line: the download was cut, or is not the results at all
		for line, err := range wire.Lines(body) {
			if err != nil {
				return err
			}
			x.lifter = wire.Lifter{Sink: nextSink(), Fields: replyFields("response.", wire.Base64), MaxBytes: wire.MaxReplyBytes("8K")}
			document, err := x.lifter.Lift(line)
			if err == nil && len(bytes.TrimSpace(document)) == 0 {
				continue
			}
			var result providers.BatchResult
			if err == nil {
				result, err = c.batchResult(x, document)
			}
			if damage = err; err != nil {
				continue
			}
			if stopped = use(result); stopped != nil {
				return nil
			}
		}
		return damage
	})
	return cmp.Or(stopped, x.unlessForeign(err))
}

func (c *Client) batchResult(x *exchange, document []byte) (result providers.BatchResult, err error) {
	type status struct {
		Code    any
		Message string
	}
	var line struct {
		Key           string
		Response      *genai.GenerateContentResponse
		Error, Status *status // Google's guide shows one name and its files the other
	}
	if err := json.Unmarshal(document, &line); err != nil {
		return result, err
	}
	result.Key = line.Key
	switch failure := cmp.Or(line.Error, line.Status); {
	case line.Key == "":
		err = errors.New("a result named no request")
	case line.Response != nil:
		if result.Reply, err = x.reply(line.Response); err != nil {
			result.Reply, err = providers.Reply{Finish: providers.Other, Reason: err.Error()}, nil
		}
		result.Reply.Tier = providers.Batch
		known, _ := c.catalogue.Find(result.Reply.ModelVersion)
		result.Reply.DropImplausibleUsage(known)
	case failure != nil:
		kind := providers.Failed
		if code := fmt.Sprint(failure.Code); code == "3" || code == "400" { // INVALID_ARGUMENT, as an RPC or an HTTP code
			kind = providers.BadRequest
		}
		result.Err = providers.Errorf(kind, "The batch could not do this request (%s).", providers.Excerpt(x.redact(failure.Message)))
	default:
		err = errors.New("a result held no answer")
	}
	return result, err
}
