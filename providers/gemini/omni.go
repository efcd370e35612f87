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
	interaction, err := x.createOmni(ctx, sdk, request, new(true))
	return valueOf(interaction.ID), err
}

func (x *exchange) createOmni(ctx context.Context, sdk *genai.Client, request providers.VideoRequest, background *bool) (interactions.Interaction, error) {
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
			Background:     background,
			Store:          new(true), // the API runs nothing in the background without it
		}),
	}, noRetries())
	return valueOf(valueOf(response).Interaction), err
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
	video, done, err := x.readOmni(valueOf(response.Interaction))
	if !done {
		return reply, false, err
	}
	return x.fetchOmni(ctx, sdk, video)
}

// omniVideo is a finished interaction, with the addresses of the videos that did not come inside it.
type omniVideo struct {
	Reply providers.Reply
	URIs  []string
}

func (x *exchange) readOmni(interaction interactions.Interaction) (video omniVideo, done bool, err error) {
	reply := &video.Reply
	switch interaction.Status {
	case "":
		return video, false, errors.New("it gave no status")
	case interactions.InteractionStatusQueued, interactions.InteractionStatusInProgress,
		interactions.InteractionStatusRequiresContinuation: // in the background, the service continues by itself
		return video, false, nil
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
			marker, _ := base64.StdEncoding.DecodeString(valueOf(content.VideoContent.Data))
			if media, inline := x.lifter.Media(string(valueOf(content.VideoContent.MimeType)), marker); inline {
				reply.Media = append(reply.Media, media)
			} else {
				video.URIs = append(video.URIs, valueOf(content.VideoContent.URI))
			}
		}
	}
	reply.ModelVersion, reply.Finish = string(valueOf(interaction.Model)), providers.Stopped
	reply.Usage = omniUsage(interaction.Usage, len(reply.Media)+len(video.URIs) > 0)
	reply.DropImplausibleUsage(nil)
	if interaction.Status != interactions.InteractionStatusCompleted {
		problem := strings.TrimSpace(strings.Join(problems, " "))
		reply.Finish, reply.Reason = videoFailure(problem), x.reason(string(interaction.Status), problem)
	}
	return video, true, nil
}

func (x *exchange) fetchOmni(ctx context.Context, sdk *genai.Client, video omniVideo) (reply providers.Reply, done bool, err error) {
	for _, uri := range video.URIs {
		slot, err := x.downloadVideo(ctx, sdk, uri)
		if err != nil {
			return reply, false, err
		}
		video.Reply.Media = append(video.Reply.Media, providers.Media{MIME: "video/mp4", Slot: slot})
	}
	return video.Reply, true, nil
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
