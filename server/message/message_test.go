package message

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryLineIsReadWithItsIDAndMethod(t *testing.T) {
	awkward := rapid.StringOf(rapid.RuneFrom([]rune("a \"\\{}[],\n")))
	rapid.Check(t, func(t *rapid.T) {
		type request struct {
			Method string `json:"method"`
			Params any    `json:"params"`
			ID     string `json:"id"`
		}
		var sent []request
		var stream strings.Builder
		for range rapid.IntRange(0, 4).Draw(t, "messages") {
			params := map[string]any{"id": 1, "method": rapid.SliceOf(awkward).Draw(t, "inner")}
			sent = append(sent, request{awkward.Draw(t, "method"), params, awkward.Draw(t, "id")})
			line, _ := json.Marshal(sent[len(sent)-1])
			stream.WriteString(rapid.SampledFrom([]string{"\n", "\r\n", "\n \n"}).Draw(t, "line end") + string(line))
		}
		lines := bufio.NewReaderSize(strings.NewReader(stream.String()), 16)
		for _, want := range sent {
			got, err := NewAllowance().ReadLine(t.Context(), lines)
			if id, _ := json.Marshal(want.ID); err != nil || string(got.ID) != string(id) || got.Method != want.Method || !json.Valid(got.Body) {
				t.Fatalf("got %+v, %v; want %+v", got, err, want)
			}
		}
		if _, err := NewAllowance().ReadLine(t.Context(), lines); !errors.Is(err, io.EOF) {
			t.Fatalf("the end gave %v", err)
		}
	})
}

func call(arguments string) string {
	return `{"method":"tools/call","params":{"arguments":` + arguments + `},"id":7}` + "\n"
}

func TestAMessageTooLargeIsDroppedButNamed(t *testing.T) {
	for want, arguments := range map[error]string{
		errTooManyBytes:  `"` + strings.Repeat("a", MaxBytes) + `"`,
		errTooManyValues: "[" + strings.Repeat("1,", MaxValues) + "1]",
	} {
		allowance, lines := NewAllowance(), bufio.NewReader(strings.NewReader(call(arguments)+call("{}")))
		m, err := allowance.ReadLine(t.Context(), lines)
		if err != nil || !errors.Is(m.TooLarge, want) || m.Body != nil || string(m.ID) != "7" || m.Method != "tools/call" {
			t.Errorf("got id %s, %d bytes, %v, %v; want %v", m.ID, len(m.Body), m.TooLarge, err, want)
		}
		if next, err := allowance.ReadLine(t.Context(), lines); string(next.Body) != call("{}") {
			t.Errorf("the next message is %.80q, %v", next.Body, err)
		}
		if !allowance.bytes.TryAcquire(2 * MaxBytes) {
			t.Error("it still has a share of the allowance")
		}
	}
}

func TestALargeMessageWaitsForRoomAndASmallOneDoesNot(t *testing.T) {
	allowance, large := NewAllowance(), call(`"`+strings.Repeat("a", largeBytes)+`"`)
	first, err := allowance.ReadAll(t.Context(), strings.NewReader(large))
	if err != nil || !allowance.bytes.TryAcquire(MaxBytes) {
		t.Fatal("no room is left beside one large message", err)
	}
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := allowance.ReadAll(impatient, strings.NewReader(call("{}"))); err != nil {
		t.Errorf("a small message gave %v", err)
	}
	if allowance.bytes.TryAcquire(MaxBytes) {
		t.Error("there is room for a third")
	}
	first.Release()
	if _, err := allowance.ReadAll(t.Context(), strings.NewReader(large)); err != nil {
		t.Error(err)
	}
}
