package gemini

import (
	"bytes"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

func TestFlexIsCostedAtTheTierThatServedIt(t *testing.T) {
	for _, backend := range []providers.Backend{providers.Gemini, providers.Vertex} {
		sim, c := simulated(t, backend)
		request := hello()
		request.Tier = providers.Flex
		known, _ := c.catalogue.Find(request.Model)
		price, _ := known.PriceOn(time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC))
		for i, want := range []providers.Tier{providers.Flex, providers.Standard} {
			sim.Always(simulator.Behaviour{FullPrice: want == providers.Standard})
			reply, err := c.Generate(t.Context(), request)
			if err != nil || reply.Tier != want || price.In(reply.Tier).Cost(*reply.Usage) != sim.Calls()[i].Billed {
				t.Errorf("%s: %+v, %v", backend, reply, err)
			}
		}
	}
}

// The catalogue and the simulator were each written from Google's documents.
func TestTheServiceTakesWhatTheCatalogueOffers(t *testing.T) {
	sim, c := simulated(t, providers.Gemini)
	for _, m := range c.catalogue.Models() {
		if !m.Can(providers.CanText) || m.Status == providers.Routed || m.Status == providers.Floating {
			continue
		}
		for _, level := range providers.ThinkingLevels() {
			request := providers.Request{Model: m.ID, Parts: hello().Parts, Thinking: level, Tier: m.EconomyOn(providers.Gemini)}
			if _, err := c.Generate(t.Context(), request); (err == nil) != slices.Contains(m.ThinkingLevels, level) {
				t.Errorf("%s thinking %s: %v", m.ID, level, err)
			}
		}
	}
	for _, call := range sim.Calls() {
		if bytes.Contains(call.Body, []byte(`"cacheControl":{"mode":"OFF"}`)) != strings.HasPrefix(call.Model, "gemini-4") {
			t.Errorf("%s was sent %s", call.Model, call.Body)
		}
	}
}

func TestADialogueGivesEachTurnItsVoice(t *testing.T) {
	sim, c := simulated(t, providers.Gemini)
	request := providers.Request{
		Model: "gemini-3.8-flash-tts", Output: providers.Audio, Speakers: []providers.Speaker{{Name: "Ann", Voice: "Kore"}, {Name: "Bob", Voice: "Puck"}},
		Parts: []providers.Part{{Speaker: "Bob", Text: "Hi."}, {Speaker: "Ann", Text: "Hello."}},
	}
	_, err := c.Generate(t.Context(), request)
	if want := []simulator.Turn{{Speaker: "Bob", Voice: "Puck", Text: "Hi."}, {Speaker: "Ann", Voice: "Kore", Text: "Hello."}}; err != nil || !reflect.DeepEqual(sim.Calls()[0].Turns, want) {
		t.Errorf("%+v, %v", sim.Calls()[0].Turns, err)
	}
	request.Speakers = append(request.Speakers, providers.Speaker{Name: "Cy", Voice: "Leda"})
	if _, err := c.Generate(t.Context(), request); failureOf(t, err).Kind != providers.BadRequest {
		t.Errorf("three speakers: %v", err)
	}
}

func TestATranscriptHasSpeakersAndTimes(t *testing.T) {
	_, c := simulated(t, providers.Vertex)
	reply, err := c.Generate(t.Context(), providers.Request{
		Model: "gemini-transcribe-1", Parts: []providers.Part{{URI: "gs://bucket/talk.mp3", MIME: "audio/mpeg"}},
		Transcription: &providers.Transcription{Speakers: true, WordTimes: true},
	})
	if err != nil || len(reply.Transcript) != 2 || !strings.HasPrefix(reply.Text, "This is a simulated transcript.\nIt") {
		t.Fatalf("%+v, %v", reply, err)
	}
	if s := reply.Transcript[1]; s.Speaker != "spk_2" || s.Start != 3*time.Second || s.End != 6*time.Second || s.Words[0].Text != "It" {
		t.Errorf("%+v", s)
	}
}

func TestAnUpscaleTakesAPictureAlone(t *testing.T) {
	sim, c := simulated(t, providers.Gemini)
	request := providers.Request{Model: "gemini-nano-banana-3", Output: providers.Image, Upscale: true, ImageSize: "2K", Parts: []providers.Part{{MIME: "image/png", Data: section("x")}}}
	if _, err := c.Generate(t.Context(), request); err != nil || sim.Calls()[0].Task != "UPSCALE" {
		t.Error(err)
	}
	request.Parts = append(request.Parts, providers.Part{Text: "larger"})
	if _, err := c.Generate(t.Context(), request); failureOf(t, err).Kind != providers.BadRequest {
		t.Error(err)
	}
}

func TestCountsThatCannotBeTrueAreDropped(t *testing.T) {
	sim, c := simulated(t, providers.Gemini)
	for _, counts := range []simulator.Usage{{Text: 9, OutputText: 1e9}, {Text: 9, OutputText: -50}, {Text: -1, OutputText: 5}} {
		sim.Always(simulator.Behaviour{Usage: &counts})
		if reply, err := c.Generate(t.Context(), hello()); err != nil || reply.Usage != nil || !reply.ImplausibleUsage || reply.Text == "" {
			t.Errorf("%+v: %+v, %v", counts, reply, err)
		}
	}
}

func TestAnUnspecifiedBlockIsNoBlock(t *testing.T) {
	api := newRecorder(t, answer(200, `{"promptFeedback":{"blockReason":"BLOCKED_REASON_UNSPECIFIED"},"usageMetadata":{"promptTokenCount":3}}`))
	other := newRecorder(t, answer(200, `{"promptFeedback":{"blockReason":"BLOCK_REASON_UNSPECIFIED"},"usageMetadata":{"promptTokenCount":3}}`))
	for _, address := range []string{api.URL, other.URL} {
		if reply, err := studio(t, address).Generate(t.Context(), hello()); reply.Finish != providers.Other || reply.PromptBlocked {
			t.Errorf("%+v, %v", reply, err)
		}
	}
}

func TestAReplyWithoutEndIsCutOff(t *testing.T) {
	sim, c := simulated(t, providers.Gemini)
	sim.Always(simulator.Behaviour{Fault: simulator.Endless})
	if _, err := c.Generate(t.Context(), hello()); failureOf(t, err).Cause != providers.Garbage || !failureOf(t, err).MaybeBilled {
		t.Error(err)
	}
}

func TestABaseURLMayEndInTheVersion(t *testing.T) {
	api := newRecorder(t, answer(200, okReply))
	_, err := studio(t, api.URL+"/proxy/v1beta/").Generate(t.Context(), hello())
	if sent, _ := api.last(); err != nil || sent.URL.Path != "/proxy/v1beta/models/gemini-3.8-flash:generateContent" {
		t.Error(sent.URL, err)
	}
}

const omni = "gemini-omni-1.2-flash"

func TestAVideoOutlastsWhatAProxySends(t *testing.T) {
	sim, c := simulated(t, providers.Gemini)
	polls := []simulator.Fault{simulator.ProxyNotFound, simulator.ProxyPage, simulator.Portal, simulator.TwoCredentials}
	downloads := []simulator.Fault{simulator.ProxyNotFound, simulator.ProxyPage, simulator.Portal, simulator.CutUnmarked}
	sim.Always(simulator.Behaviour{PollFaults: polls, DownloadFaults: downloads})
	operation, _ := c.StartVideo(t.Context(), videoRequest(omni))
	for _, fault := range slices.Concat(polls, downloads) {
		if _, done, err := c.PollVideo(t.Context(), omni, operation, nil); done || err == nil {
			t.Errorf("%s: %v, %v", fault, done, err)
		}
	}
	var media slots
	video := sim.Videos()[0].Content
	if reply, done, err := c.PollVideo(t.Context(), omni, operation, media.open); !done || !bytes.Equal(media[reply.Media[0].Slot].Bytes(), video) {
		t.Error(done, err)
	}
	for end := range video {
		if copyMP4(new(bytes.Buffer), bytes.NewReader(video[:end])) == nil {
			t.Fatalf("the first %d bytes passed for a whole video", end)
		}
	}
}

func TestAKeyThatMayNotPollStillGetsItsVideo(t *testing.T) {
	for _, refusal := range []simulator.Fault{"", simulator.KeyBlocked, simulator.TwoCredentials} {
		sim := simulator.New(simulator.Options{SmallPictures: true, PollRefusal: refusal})
		server := httptest.NewServer(sim)
		t.Cleanup(server.Close)
		c := newClient(t, Config{APIKey: simulator.Key, BaseURL: server.URL})
		if c.MayPollVideos(t.Context()) != (refusal == "") || len(sim.Calls()) > 0 {
			t.Errorf("%q: the probe was wrong, or billed", refusal)
		}
		_, operation, err := c.AwaitVideo(t.Context(), videoRequest(omni), nil)
		if err != nil || bytes.Contains(sim.Calls()[0].Body, []byte("background")) {
			t.Fatal(err)
		}
		var media slots
		if reply, done, err := c.PollVideo(t.Context(), omni, operation, media.open); !done || reply.Usage.OutputVideo == 0 || !bytes.Equal(media[0].Bytes(), sim.Videos()[0].Content) {
			t.Errorf("%q: %+v, %v", refusal, reply, err)
		}
	}
}
