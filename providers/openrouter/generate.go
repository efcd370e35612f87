package openrouter

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/wire"
)

type chatReply struct {
	Model   string
	Choices []choice
	Usage   *usage
	Error   *refusal
}

type choice struct {
	FinishReason       string `json:"finish_reason"`
	NativeFinishReason string `json:"native_finish_reason"`
	Error              *refusal
	Message            struct {
		Content content
		Refusal string
		Images  []struct {
			ImageURL struct{ URL string } `json:"image_url"`
		}
		Annotations []struct {
			Citation providers.Source `json:"url_citation"`
		}
	}
}

// content is a message's text, which comes as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text content }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, part := range parts {
		*c += part.Text
	}
	return nil
}

// Generate sends one chat request.
func (c *Client) Generate(ctx context.Context, request providers.Request) (providers.Reply, error) {
	if err := checkRequest(request); err != nil {
		return providers.Reply{}, err
	}
	x := &exchange{lifter: wire.Lifter{Sink: request.Sink, MaxBytes: wire.MaxReplyBytes(request.ImageSize), Fields: []wire.Field{
		{Path: "choices.*.message.images.*.image_url.url", Kind: wire.DataURL},
		// These can be as large as the picture, and only a later turn would need them.
		{Path: "choices.*.message.reasoning_details.*.data", Kind: wire.Unused},
		{Path: "choices.*.message.reasoning_details.*.signature", Kind: wire.Unused},
	}}}
	var parsed chatReply
	refused, failure := c.send(ctx, x, "/chat/completions", x.chatRequest(request), &parsed)
	switch refused = cmp.Or(refused, parsed.Error); {
	case failure != nil:
		return providers.Reply{}, failure
	case len(parsed.Choices) > 0:
		return c.reply(x, &parsed), nil
	case refused == nil:
		return providers.Reply{}, x.delivery.Failure(service, errors.New("it held no answer"))
	}
	return c.refusedReply(refused, parsed.Usage)
}

// refusedReply returns a refusal as a reply if it is about the content or was charged for, and otherwise as an error.
func (c *Client) refusedReply(refused *refusal, used *usage) (providers.Reply, error) {
	reply := providers.Reply{Finish: providers.Blocked, Reason: c.quote(refused.words())}
	reply.Usage, reply.ReportedCost = used.split(false)
	switch charged := reply.ReportedCost != nil && *reply.ReportedCost > 0; {
	case !refused.aboutContent() && !charged:
		return providers.Reply{}, c.errorFor(refused)
	case !refused.aboutContent():
		reply.Finish = providers.Other
	case refused.httpStatus/100 == 4: // turned away before any model ran
		reply.Usage, reply.ReportedCost = &providers.Usage{}, new(int64(0))
	}
	return reply, nil
}

func (c *Client) reply(x *exchange, parsed *chatReply) providers.Reply {
	first := parsed.Choices[0]
	reply := providers.Reply{Text: string(first.Message.Content), ModelVersion: parsed.Model}
	for _, image := range first.Message.Images {
		head, data, _ := strings.Cut(image.ImageURL.URL, ";base64,")
		marker, _ := base64.StdEncoding.DecodeString(data)
		if media, ok := x.lifter.Media(strings.TrimPrefix(head, "data:"), marker); ok {
			reply.Media = append(reply.Media, media)
		}
	}
	for _, note := range first.Message.Annotations {
		if note.Citation.URL != "" && !slices.Contains(reply.Sources, note.Citation) {
			reply.Sources = append(reply.Sources, note.Citation)
		}
	}
	reply.Usage, reply.ReportedCost = parsed.Usage.split(len(reply.Media) > 0)

	reason, problem := cmp.Or(first.NativeFinishReason, first.FinishReason), cmp.Or(first.Error, parsed.Error)
	if problem != nil {
		reason = problem.words()
	}
	switch {
	case first.FinishReason == "content_filter", first.Message.Refusal != "", problem != nil && problem.aboutContent(),
		strings.HasSuffix(reason, "SAFETY"), strings.HasSuffix(reason, "PROHIBITED_CONTENT"):
		reply.Finish, reason = providers.Blocked, cmp.Or(first.Message.Refusal, reason)
	case first.FinishReason == "length":
		reply.Finish = providers.Truncated
	case first.FinishReason == "error", problem != nil, reason == "NO_IMAGE":
		reply.Finish = providers.Other
	default:
		reply.Finish, reason = providers.Stopped, ""
	}
	reply.Reason = c.quote(reason)
	reply.ImplausibleUsage = parsed.Usage != nil && min(parsed.Usage.Prompt, parsed.Usage.Completion) < 0
	reply.DropImplausibleUsage(nil)
	return reply
}

// usage is OpenRouter's counts. Each detail is a part of its total.
type usage struct {
	Prompt        int64 `json:"prompt_tokens"`
	Completion    int64 `json:"completion_tokens"`
	PromptDetails struct {
		Cached int64 `json:"cached_tokens"`
		Audio  int64 `json:"audio_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int64 `json:"reasoning_tokens"`
		Image     int64 `json:"image_tokens"`
	} `json:"completion_tokens_details"`
	ServerTools struct {
		Searches int64 `json:"web_search_requests"`
	} `json:"server_tool_use_details"`

	Cost        *float64
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		Upstream *float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

// split returns disjoint counts and the cost in nano-dollars. Either is nil when the reply does not give it.
func (u *usage) split(madeImage bool) (tokens *providers.Usage, cost *int64) {
	if u == nil {
		return nil, nil
	}
	if usd, ok := u.dollars(); ok {
		cost = new(providers.Nanos(usd))
	}
	in, out := u.PromptDetails, u.CompletionDetails
	tokens = &providers.Usage{
		Input: max(u.Prompt-in.Cached-in.Audio, 0), InputAudio: in.Audio, Cached: in.Cached,
		Output: max(u.Completion-out.Reasoning-out.Image, 0), Thinking: out.Reasoning, OutputImage: out.Image,
		SearchQueries: u.ServerTools.Searches,
	}
	if madeImage && out.Image == 0 { // no breakdown, so all of it takes the dearer rate
		tokens.OutputImage, tokens.Output = tokens.Output, 0
	}
	if *tokens == (providers.Usage{}) || madeImage && tokens.OutputImage == 0 {
		return nil, cost
	}
	return tokens, cost
}

// dollars is what the call cost its owner. With their own provider key,
// OpenRouter's cost is only its fee, and the provider bills the rest.
func (u *usage) dollars() (usd float64, ok bool) {
	const absurd = 1e6
	if u.Cost == nil || u.OwnKey && u.CostDetails.Upstream == nil {
		return 0, false
	}
	if usd = *u.Cost; u.OwnKey {
		usd += *u.CostDetails.Upstream
	}
	return usd, usd >= 0 && usd < absurd
}
