package gemini

import (
	"bytes"
	"fmt"
	"image"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

const painter = "gemini-nano-banana-2.1"

// uploadBatch uploads a request for each prompt, keyed by it.
func uploadBatch(t *testing.T, c *Client, reference []providers.Part, prompts ...string) string {
	t.Helper()
	scratch, err := os.Create(filepath.Join(t.TempDir(), "batch"))
	if err != nil {
		t.Fatal(err)
	}
	defer scratch.Close()
	file, err := c.UploadBatch(t.Context(), func(yield func(providers.BatchRequest, error) bool) {
		for _, prompt := range prompts {
			parts := append(slices.Clone(reference), providers.Part{Text: prompt})
			if !yield(providers.BatchRequest{Key: prompt, Request: providers.Request{Model: painter, Output: providers.Image, AspectRatio: "16:9", Parts: parts}}, nil) {
				return
			}
		}
	}, scratch)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func finishBatch(t *testing.T, c *Client, file string) providers.BatchStatus {
	t.Helper()
	name, err := c.StartBatch(t.Context(), painter, file, "ours")
	if err != nil {
		t.Fatal(err)
	}
	status, err := c.PollBatch(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return status
}

// readBatch returns the width of each picture by key, or 0 for a request that failed, and what they cost.
func readBatch(t *testing.T, c *Client, results string) (widths map[string]int, cost int64, err error) {
	known, _ := c.catalogue.Find(painter)
	price, _ := known.PriceOn(time.Now())
	widths = map[string]int{}
	var media slots
	nextSink := func() providers.Sink { media = nil; return media.open }
	err = c.ReadBatch(t.Context(), results, nextSink, func(result providers.BatchResult) error {
		if widths[result.Key] = 0; len(result.Reply.Media) == 0 {
			return nil
		}
		picture, _, err := image.Decode(bytes.NewReader(media[result.Reply.Media[0].Slot].Bytes()))
		if err == nil {
			widths[result.Key] = picture.Bounds().Dx()
			cost += price.In(result.Reply.Tier).Cost(*result.Reply.Usage)
		}
		return err
	})
	return widths, cost, err
}

func TestABatchIsReadByKeyAtHalfPrice(t *testing.T) {
	sim, c := simulated(t, providers.Gemini)
	sim.Script(func(call simulator.Call) simulator.Behaviour {
		if call.Prompt == "b" {
			return simulator.Behaviour{Fault: simulator.Internal}
		}
		return simulator.Behaviour{}
	})
	spoilt := []simulator.Fault{simulator.ProxyPage, simulator.Portal, simulator.ProxyNotFound, simulator.Cut, simulator.CutUnmarked, simulator.Overloaded}
	sim.ProcessBatches(simulator.Batching{DownloadFaults: spoilt})
	status := finishBatch(t, c, uploadBatch(t, c, nil, "a", "b", "c", "d"))
	for _, fault := range spoilt {
		if _, _, err := readBatch(t, c, status.Results); failureOf(t, err).Kind != providers.Failed {
			t.Errorf("%s: %v", fault, err)
		}
	}
	widths, cost, err := readBatch(t, c, status.Results)
	if want := map[string]int{"a": 172, "b": 0, "c": 172, "d": 172}; err != nil || !maps.Equal(widths, want) || cost != sim.Bill() || cost > 3*18_000_000 {
		t.Errorf("got %v for %d, billed %d (%v)", widths, cost, sim.Bill(), err)
	}
}

func TestADamagedResultDoesNotHideTheOthers(t *testing.T) {
	api := newRecorder(t, answer(200, `{"key":"a","response":{"candidates":[{"content":{"parts":[{"inlineData":{"data":"!"}}]}}]}}`+"\r\n\n"+
		`{"key":"b","status":{"code":3,"message":"No."}}`))
	if widths, _, err := readBatch(t, studio(t, api.URL), "files/r"); err != nil || !maps.Equal(widths, map[string]int{"b": 0}) {
		t.Errorf("got %v, %v", widths, err)
	}
}

func TestAReferenceThatManyRequestsShareIsUploadedOnce(t *testing.T) {
	sim, c := simulated(t, providers.Gemini)
	var prompts []string
	for i := range 6 {
		prompts = append(prompts, fmt.Sprint(i))
	}
	finishBatch(t, c, uploadBatch(t, c, []providers.Part{{MIME: "image/png", Data: section(strings.Repeat("x", maxInlineCopies/4))}}, prompts...))
	calls := sim.Calls()
	if len(sim.Uploads()) != 2 || calls[0].Media[0].URI != "" || calls[5].Media[0].URI == "" || calls[5].Status != 200 {
		t.Errorf("%d uploads; the last request had %q and got %d", len(sim.Uploads()), calls[5].Media[0].URI, calls[5].Status)
	}
}

func TestABatchOfUnknownOutcomeIsFoundByItsLabel(t *testing.T) {
	sim, c := simulated(t, providers.Gemini)
	file := uploadBatch(t, c, nil, "a")
	sim.ProcessBatches(simulator.Batching{StartFault: simulator.Dropped})
	for i := range 12 { // more than a page
		if _, err := c.StartBatch(t.Context(), painter, file, fmt.Sprint("label", i)); !failureOf(t, err).MaybeBilled {
			t.Fatal(err)
		}
	}
	for label, want := range map[string]string{"label0": sim.Batches()[0].Name, "other": ""} {
		if name, err := c.FindBatch(t.Context(), label); name != want || err != nil {
			t.Errorf("%s: %q, %v", label, name, err)
		}
	}
}

func TestOnlyTheServiceEndsABatch(t *testing.T) {
	sim, c := simulated(t, providers.Gemini)
	file := uploadBatch(t, c, nil, "a")
	sim.ProcessBatches(simulator.Batching{End: simulator.BatchFailed, PollFaults: []simulator.Fault{simulator.ProxyNotFound, simulator.ProxyPage}})
	name, _ := c.StartBatch(t.Context(), painter, file, "ours")
	for range 2 {
		if _, err := c.PollBatch(t.Context(), name); failureOf(t, err).Kind != providers.Failed {
			t.Error(err)
		}
	}
	if status, err := c.PollBatch(t.Context(), name); status.State != providers.BatchFailed || status.Problem == "" {
		t.Errorf("%+v, %v", status, err)
	}
	if status, err := c.PollBatch(t.Context(), "batches/none"); status.State != providers.BatchGone {
		t.Errorf("%+v, %v", status, err)
	}
}
