package input_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

// BenchmarkLargeUpload asks about a 1 GB video through the plain SDK and through the engine, in turns.
// The server throws the bytes away, since any work of its own would flatter the ratio.
func BenchmarkLargeUpload(b *testing.B) {
	api := httptest.NewServer(http.HandlerFunc(discardingAPI))
	defer api.Close()
	check := func(_ any, err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	home := b.TempDir()
	video, err := os.Create(filepath.Join(home, "large.mp4"))
	check(nil, err)
	defer video.Close()
	head, err := os.ReadFile("../media/testdata/card.mp4")
	check(nil, err)
	check(video.Write(head))
	check(io.CopyN(video, rand.Reader, 1e9))
	check(nil, video.Sync())

	sdk, err := genai.NewClient(b.Context(), &genai.ClientConfig{
		APIKey: simulator.Key, Backend: genai.BackendGeminiAPI, HTTPOptions: genai.HTTPOptions{BaseURL: api.URL},
	})
	check(nil, err)
	e := enginetest.New(b)
	e.Set(func(s *call.Settings) { s.BaseURLs[providers.Gemini] = api.URL })

	var plain, ours time.Duration
	for b.Loop() {
		began := time.Now()
		file, err := sdk.Files.UploadFromPath(b.Context(), video.Name(), &genai.UploadFileConfig{MIMEType: "video/mp4"})
		check(nil, err)
		question := genai.NewContentFromParts([]*genai.Part{genai.NewPartFromFile(*file), {Text: "Describe it."}}, genai.RoleUser)
		check(sdk.Models.GenerateContent(b.Context(), "gemini-3.5-flash-lite", []*genai.Content{question}, nil))
		plain += time.Since(began)

		check(video.WriteString("new content, so that no upload is reused"))
		began = time.Now()
		check(e.AnalyzeVideo(b.Context(), call.Caller{}, engine.AnalyzeMediaRequest{File: video.Name()}))
		ours += time.Since(began)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(plain.Seconds()/float64(b.N), "sdk-s/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "gemdeck-s/op")
	b.ReportMetric(ours.Seconds()/plain.Seconds(), "gemdeck/sdk")
}

func discardingAPI(w http.ResponseWriter, r *http.Request) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{io.Discard}, r.Body, make([]byte, 256<<10))
	switch command := r.Header.Get("X-Goog-Upload-Command"); {
	case command == "start":
		w.Header().Set("X-Goog-Upload-Url", "http://"+r.Host+"/upload")
	case command == "upload":
		w.Header().Set("X-Goog-Upload-Status", "active")
	case strings.Contains(command, "finalize"):
		w.Header().Set("X-Goog-Upload-Status", "final")
		fmt.Fprintf(w, `{"file":{"name":"files/a","uri":"files/a","state":"ACTIVE","expirationTime":%q}}`, time.Now().Add(48*time.Hour).Format(time.RFC3339))
	default:
		fmt.Fprint(w, `{"candidates":[{"content":{"parts":[{"text":"A test card."}]}}]}`)
	}
}
