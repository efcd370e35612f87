package gemini

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/genai"
	"google.golang.org/genai/interactions/models/interactions"
	"google.golang.org/genai/interactions/models/operations"
	"google.golang.org/genai/interactions/retry"

	"github.com/gemdeck/gemdeck/providers"
)

// noRetries switches off the Interactions client's retries, each of which could start, and bill, another video.
func noRetries() operations.Option { return operations.WithRetries(retry.Config{Strategy: "none"}) }

func (x *exchange) startOmni(ctx context.Context, sdk *genai.Client, request providers.VideoRequest) (string, error) {
	var input []interactions.Content
	for _, image := range request.Images {
		input = append(input, interactions.NewContent(interactions.ImageContent{
			MimeType: new(interactions.ImageContentMimeType(image.MIME)),
			Data:     new(base64.StdEncoding.EncodeToString(x.splicer.Marker(image.Data))),
		}))
	}
	input = append(input, interactions.NewContent(interactions.TextContent{Text: request.Prompt}))
	format := interactions.VideoResponseFormat{
		Delivery:   new(interactions.VideoResponseFormatDeliveryURI),
		Duration:   new(fmt.Sprintf("%ds", request.Seconds)),
		Resolution: new(interactions.Resolution(request.Resolution)),
	}
	if request.AspectRatio != "" {
		format.AspectRatio = new(interactions.VideoResponseFormatAspectRatio(request.AspectRatio))
	}
	response, err := sdk.Interactions.Create(ctx, operations.CreateInteractionRequest{
		Body: operations.NewCreateInteractionRequestBody(interactions.CreateModelInteraction{
			Model:          interactions.Model(request.Model),
			Input:          new(interactions.NewInteractionsInput(input)),
			ResponseFormat: new(interactions.NewCreateModelInteractionResponseFormat(interactions.NewResponseFormat(format))),
			Background:     new(true),
			Store:          new(true), // the API runs nothing in the background without it
		}),
	}, noRetries())
	return valueOf(valueOf(valueOf(response).Interaction).ID), err
}

func cancelOmni(ctx context.Context, sdk *genai.Client, id string) error {
	_, err := sdk.Interactions.Cancel(ctx, operations.CancelInteractionByIDRequest{ID: id}, noRetries())
	return err
}

func (x *exchange) pollOmni(ctx context.Context, sdk *genai.Client, id string) (reply providers.Reply, done bool, err error) {
	response, err := sdk.Interactions.Get(ctx, operations.GetInteractionByIDRequest{ID: id}, noRetries())
	if err != nil {
		return reply, false, err
	}
	interaction := valueOf(response.Interaction)
	switch interaction.Status {
	case "":
		return reply, false, errors.New("it gave no status")
	case interactions.InteractionStatusQueued, interactions.InteractionStatusInProgress,
		interactions.InteractionStatusRequiresContinuation: // in the background, the service continues by itself
		return reply, false, nil
	}
	var problems []string
	for _, problem := range interaction.Errors {
		problems = append(problems, valueOf(problem.Code), valueOf(problem.Message))
	}
	for _, step := range interaction.Steps {
		output := valueOf(step.ModelOutputStep)
		problems = append(problems, valueOf(valueOf(output.Error).Message))
		for _, content := range output.Content {
			reply.Text += valueOf(content.TextContent).Text
			if content.VideoContent == nil {
				continue
			}
			media, err := x.fetchVideo(ctx, sdk, content.VideoContent)
			if err != nil {
				return providers.Reply{}, false, err
			}
			reply.Media = append(reply.Media, media)
		}
	}
	reply.ModelVersion, reply.Finish = string(valueOf(interaction.Model)), providers.Stopped
	reply.Usage = omniUsage(interaction.Usage, len(reply.Media) > 0)
	if interaction.Status != interactions.InteractionStatusCompleted {
		problem := strings.TrimSpace(strings.Join(problems, " "))
		reply.Finish, reply.Reason = videoFailure(problem), x.reason(string(interaction.Status), problem)
	}
	return reply, true, nil
}

func (x *exchange) fetchVideo(ctx context.Context, sdk *genai.Client, video *interactions.VideoContent) (providers.Media, error) {
	marker, _ := base64.StdEncoding.DecodeString(valueOf(video.Data))
	media, inline := x.lifter.Media(string(valueOf(video.MimeType)), marker)
	if inline {
		return media, nil
	}
	var err error
	media.Slot, err = x.download(ctx, sdk, valueOf(video.URI))
	return media, err
}

func omniUsage(u *interactions.Usage, madeVideo bool) *providers.Usage {
	if u == nil {
		return nil
	}
	count := func(tokens *int) int64 { return int64(valueOf(tokens)) }
	usage := &providers.Usage{
		Input:    max(count(u.TotalInputTokens)-count(u.TotalCachedTokens), 0) + count(u.TotalToolUseTokens),
		Cached:   count(u.TotalCachedTokens),
		Thinking: count(u.TotalThoughtTokens),
	}
	for _, detail := range u.OutputTokensByModality {
		if valueOf(detail.Modality) == interactions.ResponseModalityVideo {
			usage.OutputVideo += count(detail.Tokens)
		}
	}
	if madeVideo && usage.OutputVideo == 0 { // no breakdown, so all of it takes the dearer rate
		if usage.OutputVideo = count(u.TotalOutputTokens); usage.OutputVideo == 0 {
			return nil
		}
	}
	usage.Output = max(count(u.TotalOutputTokens)-usage.OutputVideo, 0)
	return usage
}
