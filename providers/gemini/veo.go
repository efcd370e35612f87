package gemini

import (
	"context"
	"strings"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
)

func (x *exchange) startVeo(ctx context.Context, sdk *genai.Client, request providers.VideoRequest) (string, error) {
	source := &genai.GenerateVideosSource{Prompt: request.Prompt}
	switch images := request.Images; len(images) {
	case 0:
	case 1:
		source.Image = &genai.Image{MIMEType: images[0].MIME, GCSURI: images[0].URI}
		if images[0].Data != nil {
			source.Image.ImageBytes = x.splicer.Marker(images[0].Data)
		}
	default:
		return "", providers.Errorf(providers.Unsupported, "Veo takes one image, as the first frame. Give one, or use backend gemini.")
	}
	operation, err := sdk.Models.GenerateVideosFromSource(ctx, request.Model, source, &genai.GenerateVideosConfig{
		NumberOfVideos:  1,
		DurationSeconds: new(int32(request.Seconds)),
		AspectRatio:     request.AspectRatio,
		Resolution:      request.Resolution,
		GenerateAudio:   new(true),
	})
	return valueOf(operation).Name, err
}

// pollVeo reports no usage for a video, since Veo bills the seconds that were
// asked for, and an empty one when it made none.
func (x *exchange) pollVeo(ctx context.Context, sdk *genai.Client, name string) (reply providers.Reply, done bool, err error) {
	operation, err := sdk.Operations.GetVideosOperation(ctx, &genai.GenerateVideosOperation{Name: name}, nil)
	if err != nil || !operation.Done {
		return reply, false, err
	}
	response := valueOf(operation.Response)
	for _, generated := range response.GeneratedVideos {
		video := valueOf(valueOf(generated).Video)
		if media, ok := x.lifter.Media(video.MIMEType, video.VideoBytes); ok {
			reply.Media = append(reply.Media, media)
		}
	}
	message, _ := operation.Error["message"].(string)
	switch {
	case len(reply.Media) > 0:
		reply.Finish = providers.Stopped
	case response.RAIMediaFilteredCount > 0:
		reply.Finish, reply.Usage = providers.Blocked, &providers.Usage{}
		reply.Reason = x.reason("FILTERED", strings.Join(response.RAIMediaFilteredReasons, " "))
	case operation.Error != nil:
		reply.Finish, reply.Usage, reply.Reason = videoFailure(message), &providers.Usage{}, x.reason("FAILED", message)
	default:
		reply.Finish, reply.Reason = providers.Other, "the reply held no video"
	}
	return reply, true, nil
}

// videoFailure tells a refusal from a fault. The video APIs say which only in words.
func videoFailure(message string) providers.Finish {
	if (refusal{keywords: strings.ToLower(message)}).mentions("safety", "blocked", "guidelines", "policy", "policies", "prohibited", "blocklist", "recitation", "spii") {
		return providers.Blocked
	}
	return providers.Other
}
