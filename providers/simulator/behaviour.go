package simulator

import "time"

// Behaviour says how to answer one call. The zero value is a normal answer.
type Behaviour struct {
	// Delay postpones the reply.
	Delay time.Duration
	// Wait, when not nil, postpones the reply until it yields or is closed.
	Wait <-chan struct{}
	// Fault is the way in which the call fails.
	Fault Fault
	// RetryAfter is the delay that RateLimited asks for. The default is 10 ms.
	RetryAfter time.Duration

	// Text replaces the model's words, and accompanies a picture.
	Text string
	// Images replace the painted picture. Each one is billed.
	Images [][]byte
	// ExtraImages adds this many painted pictures, each one billed.
	ExtraImages int
	// Draft puts a free, small picture marked as a thought before the real one.
	Draft bool
	// IgnoreAspect paints a square whatever was asked.
	IgnoreAspect bool

	// Thoughts is how many tokens the model thinks for. A lower limit on output cuts the answer off, and is billed.
	Thoughts int64
	// FullPrice serves a request for the flex tier in the standard one.
	FullPrice bool

	// Usage replaces the token counts, in the reply and on the bill.
	Usage *Usage
	// NoUsage leaves the counts out of the reply. The call is still billed.
	NoUsage bool
	// ModelVersion names the model that answers, and sets the price if known.
	ModelVersion string
	// Markup has OpenRouter fall back on a provider that charges so many times the listed rates.
	Markup int64

	// Until, when not nil, keeps a video unfinished until the channel is closed.
	Until <-chan struct{}
	// FileUntil does the same to the file of a finished Omni video.
	FileUntil <-chan struct{}
	// PollFaults and DownloadFaults spoil a video's first polls and downloads, one each.
	PollFaults, DownloadFaults []Fault
}

func (b Behaviour) blocks() bool { return b.blocksPrompt() || b.Fault == AnswerBlocked }

func (b Behaviour) blocksPrompt() bool { return b.Fault == PromptBlocked || b.Fault == Screened }

// Fault is one way in which a call can fail.
type Fault string

// Error replies, which are not billed.
const (
	BadKey          Fault = "bad key"           // 400 API_KEY_INVALID
	BadNewKey       Fault = "bad new key"       // 401, for keys that start with AQ.
	BillingOff      Fault = "billing off"       // 400 FAILED_PRECONDITION
	BadRegion       Fault = "bad region"        // 400 FAILED_PRECONDITION
	NoCredit        Fault = "no credit"         // 402
	KeyBlocked      Fault = "key blocked"       // 403 API_KEY_SERVICE_BLOCKED
	KeySuspended    Fault = "key suspended"     // 403 that quotes the key
	FileGone        Fault = "file gone"         // 403
	ModelRetired    Fault = "model retired"     // 404 that names a successor
	FreeTier        Fault = "free tier"         // 429 with "limit: 0" and a retry delay
	SpendingCap     Fault = "spending cap"      // 429
	DailyQuota      Fault = "daily quota"       // 429 PerDay
	RateLimited     Fault = "rate limited"      // 429 PerMinute with a retry delay
	RateLimitedBare Fault = "rate limited bare" // 429 without details
	Internal        Fault = "internal"          // 500
	Moderated       Fault = "moderated"         // 400 "safety", as the video APIs can refuse a prompt
	TwoCredentials  Fault = "two credentials"   // 400, from the Interactions API
	Overloaded      Fault = "overloaded"        // 503
)

// Replies with status 200 that lack what was asked for. Their tokens are billed.
const (
	PromptBlocked Fault = "prompt blocked" // a blockReason and no candidates
	Screened      Fault = "screened"       // the same, with no counts, as Vertex AI's Model Armor has it
	AnswerBlocked Fault = "answer blocked" // SAFETY or IMAGE_SAFETY, without content
	TextOnly      Fault = "text only"      // STOP, with words instead of a picture
	NoImage       Fault = "no image"       // NO_IMAGE, with null parts
	Truncated     Fault = "truncated"      // MAX_TOKENS
	Continuation  Fault = "continuation"   // CONTINUATION, inviting another billed request
	HalfPicture   Fault = "half picture"   // valid JSON around the first half of each medium
	VideoFailed   Fault = "video failed"   // the operation starts, and ends in an error
)

// Failures after the work was done. The whole answer is billed.
const (
	DeadlineExceeded Fault = "deadline exceeded" // 504
	Dropped          Fault = "dropped"           // the connection closes before any reply
	Cut              Fault = "cut"               // it closes halfway through the body
	CutLate          Fault = "cut late"          // it closes just before the body's end
	Stalled          Fault = "stalled"           // half the body, then silence until the client leaves
	Malformed        Fault = "malformed"         // a complete reply that is not JSON
	CutUnmarked      Fault = "cut unmarked"      // half the body, with no length to tell by
	Endless          Fault = "endless"           // a medium that goes on until the client leaves
)

// What a proxy or a captive portal sends in place of a reply.
const (
	ProxyPage     Fault = "proxy page"      // HTML with status 200
	ProxyNotFound Fault = "proxy not found" // HTML with status 404
	Portal        Fault = "portal"          // a redirect to a page
)

// Usage holds the token counts of a call. They do not overlap.
type Usage struct {
	Text, Image, Audio, Video, Document int64 // input, not cached
	Cached                              int64 // text input
	Thoughts, OutputText                int64
	OutputImage, OutputAudio            int64
	OutputVideo                         int64
	Searches                            int64 // queries, not tokens
}

func (u Usage) input() int64 {
	return u.Text + u.Image + u.Audio + u.Video + u.Document + u.Cached
}

// output leaves out thoughts, as the API's candidate count does.
func (u Usage) output() int64 {
	return u.OutputText + u.OutputImage + u.OutputAudio + u.OutputVideo
}
