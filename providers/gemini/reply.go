package gemini

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
)

func (x *exchange) reply(response *genai.GenerateContentResponse) (providers.Reply, error) {
	reply := providers.Reply{ModelVersion: response.ModelVersion, Tier: tierOf(response), ImplausibleUsage: hasNegativeCount(response.UsageMetadata)}
	var queries int
	switch feedback := response.PromptFeedback; {
	case len(response.Candidates) > 0:
		candidate := response.Candidates[0]
		if candidate.Content != nil {
			x.addParts(&reply, candidate.Content.Parts)
		}
		if reply.Finish = finishOf(candidate.FinishReason); reply.Finish != providers.Stopped {
			reply.Reason = x.reason(string(candidate.FinishReason), candidate.FinishMessage)
		}
		reply.Sources, queries = searchOf(candidate.GroundingMetadata)
	case feedback != nil && feedback.BlockReason != "" && !strings.HasSuffix(string(feedback.BlockReason), "_UNSPECIFIED"): // each backend has its own spelling
		reply.PromptBlocked = true
		reply.Finish, reply.Reason = providers.Blocked, x.reason(string(feedback.BlockReason), feedback.BlockReasonMessage)
	case response.UsageMetadata != nil:
		reply.Finish, reply.Reason = providers.Other, "the reply held no answer"
	default:
		return reply, errors.New("it held no answer")
	}
	if reply.Usage = usageOf(response.UsageMetadata, reply.Media); reply.Usage != nil {
		reply.Usage.SearchQueries = int64(queries)
	}
	return reply, nil
}

func (x *exchange) addParts(reply *providers.Reply, parts []*genai.Part) {
	var text strings.Builder
	for _, part := range parts {
		if part == nil || part.Thought {
			continue
		}
		text.WriteString(part.Text)
		if part.AudioTranscription != nil {
			reply.Transcript = append(reply.Transcript, segmentOf(part.AudioTranscription))
		}
		if blob := part.InlineData; blob != nil {
			if media, ok := x.lifter.Media(blob.MIMEType, blob.Data); ok {
				reply.Media = append(reply.Media, media)
			}
		}
	}
	reply.Text = cmp.Or(text.String(), transcriptText(reply.Transcript))
}

func (x *exchange) reason(code, explanation string) string {
	if explanation == "" {
		return code
	}
	return code + ": " + providers.Excerpt(x.redact(explanation))
}

func finishOf(reason genai.FinishReason) providers.Finish {
	switch reason {
	case "", "STOP", "FINISH_REASON_UNSPECIFIED":
		return providers.Stopped
	case "MAX_TOKENS", "CONTINUATION":
		return providers.Truncated
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION", "PUP_LIMITED_DISABLED",
		"IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION":
		return providers.Blocked
	}
	return providers.Other
}

func searchOf(grounding *genai.GroundingMetadata) (sources []providers.Source, queries int) {
	if grounding == nil {
		return nil, 0
	}
	for _, chunk := range grounding.GroundingChunks {
		if chunk == nil || chunk.Web == nil {
			continue
		}
		if source := (providers.Source{Title: chunk.Web.Title, URL: chunk.Web.URI}); !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	for _, query := range slices.Concat(grounding.WebSearchQueries, grounding.ImageSearchQueries) {
		if query != "" {
			queries++
		}
	}
	return sources, queries
}

// tierOf reads the tier that served a request from any of the three places where it may be.
func tierOf(response *genai.GenerateContentResponse) providers.Tier {
	u := valueOf(response.UsageMetadata)
	header := valueOf(response.SDKHTTPResponse).Headers.Get("X-Gemini-Service-Tier")
	switch strings.ToLower(cmp.Or(string(u.ServiceTier), string(u.TrafficType), header)) {
	case "flex", "on_demand_flex":
		return providers.Flex
	case "priority", "on_demand_priority":
		return providers.Priority
	}
	return providers.Standard
}

func hasNegativeCount(metadata *genai.GenerateContentResponseUsageMetadata) bool {
	u := valueOf(metadata)
	return min(u.PromptTokenCount, u.CachedContentTokenCount, u.ToolUsePromptTokenCount, u.CandidatesTokenCount, u.ThoughtsTokenCount, u.TotalTokenCount) < 0
}

// usageOf splits Google's overlapping counts into disjoint ones. It returns nil
// when they cannot account for the reply, so that the estimate stands.
func usageOf(u *genai.GenerateContentResponseUsageMetadata, media []providers.Media) *providers.Usage {
	if u == nil {
		return nil
	}
	prompt, cached, tools := int64(u.PromptTokenCount), int64(u.CachedContentTokenCount), int64(u.ToolUsePromptTokenCount)
	output, thinking := int64(u.CandidatesTokenCount), int64(u.ThoughtsTokenCount)
	// The total settles an absent count, and that of a blocked image, which repeats the thoughts.
	if rest := int64(u.TotalTokenCount) - prompt - tools - thinking; rest > output || rest == 0 && output == thinking {
		output = rest
	}
	usage := &providers.Usage{
		Thinking:    thinking,
		CachedAudio: tokensOf(u.CacheTokensDetails, genai.MediaModalityAudio),
		OutputImage: tokensOf(u.CandidatesTokensDetails, genai.MediaModalityImage),
		OutputAudio: tokensOf(u.CandidatesTokensDetails, genai.MediaModalityAudio),
	}
	usage.Cached = max(cached-usage.CachedAudio, 0)
	usage.InputAudio = max(tokensOf(u.PromptTokensDetails, genai.MediaModalityAudio)-usage.CachedAudio, 0)
	usage.Input = max(prompt-cached-usage.InputAudio, 0) + tools
	usage.Output = max(output-usage.OutputImage-usage.OutputAudio, 0)

	// Without a breakdown, a medium's tokens would pass for text, at a fraction of their price.
	switch {
	case len(media) == 0 || usage.OutputImage+usage.OutputAudio > 0:
	case usage.Output == 0:
		return nil
	case strings.HasPrefix(media[0].MIME, "audio/"):
		usage.OutputAudio, usage.Output = usage.Output, 0
	default:
		usage.OutputImage, usage.Output = usage.Output, 0
	}
	if *usage == (providers.Usage{}) {
		return nil
	}
	return usage
}

func tokensOf(details []*genai.ModalityTokenCount, modality genai.MediaModality) (total int64) {
	for _, detail := range details {
		if detail != nil && detail.Modality == modality {
			total += int64(detail.TokenCount)
		}
	}
	return total
}
