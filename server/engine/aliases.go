package engine

import (
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
)

// These names have moved.
type (
	Caller                 = call.Caller
	Report                 = call.Report
	Config                 = call.Config
	Settings               = call.Settings
	Default                = call.Default
	Credential             = call.Credential
	Task                   = call.Task
	Code                   = call.Code
	Error                  = call.Error
	Bill                   = call.Bill
	Budget                 = call.Budget
	Outcome                = call.Outcome
	Picture                = call.Picture
	File                   = output.File
	ImageResult            = output.ImageResult
	Failure                = output.Failure
	RecordingResult        = output.RecordingResult
	OutputOptions          = output.OutputOptions
	AdjustImageRequest     = edit.AdjustImageRequest
	Adjustments            = edit.Adjustments
	Sharpen                = edit.Sharpen
	BatchProcessRequest    = edit.BatchProcessRequest
	BatchOperations        = edit.BatchOperations
	CombineImagesRequest   = edit.CombineImagesRequest
	CompositeImagesRequest = edit.CompositeImagesRequest
	Overlay                = edit.Overlay
	ConvertImageRequest    = edit.ConvertImageRequest
	TransformImageRequest  = edit.TransformImageRequest
	Transform              = edit.Transform
	Crop                   = edit.Crop
	Resize                 = edit.Resize
	MakeTransparentRequest = edit.MakeTransparentRequest
	ValidateImageRequest   = edit.ValidateImageRequest
	Validation             = edit.Validation
	ModelOptions           = models.ModelOptions
	ListModelsRequest      = models.ListRequest
	ModelList              = models.List
	Listing                = models.Listing
	ModelInfo              = models.Info
	SetModelRequest        = models.SetRequest
	ModelChoice            = models.Choice
	Operation              = jobs.Operation
	GetJobRequest          = jobs.GetRequest
	JobStatus              = jobs.Summary
	JobList                = jobs.List
)

// These names have moved.
const (
	TaskText             = call.TaskText
	TaskAnalyze          = call.TaskAnalyze
	TaskImage            = call.TaskImage
	TaskSpeech           = call.TaskSpeech
	TaskVideo            = call.TaskVideo
	InvalidInput         = call.InvalidInput
	InvalidAPIKey        = call.InvalidAPIKey
	QuotaExceeded        = call.QuotaExceeded
	APIError             = call.APIError
	FileWriteError       = call.FileWriteError
	NoImagesGenerated    = call.NoImagesGenerated
	ContentBlocked       = call.ContentBlocked
	BudgetExceeded       = call.BudgetExceeded
	ConfirmationRequired = call.ConfirmationRequired
	ModelUnavailable     = call.ModelUnavailable
	Cancelled            = call.Cancelled
	MaxSide              = output.MaxSide
	UsualTolerance       = edit.UsualTolerance
	Served               = models.Served
	NotServed            = models.NotServed
	NotInCatalogue       = models.NotInCatalogue
)

// These names have moved.
var (
	AsError   = call.AsError
	OutcomeOf = call.OutcomeOf
	Tasks     = call.Tasks
	Backends  = providers.Backends
)

// KeyPage has moved to the descriptor.
const KeyPage = "https://aistudio.google.com/apikey"
