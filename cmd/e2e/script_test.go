package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/imaging/imagingtest"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

// TestScripts runs what a user would type. Each script has a home in $WORK/home,
// a simulator of its own at $SIMULATOR, and its key in $GEMINI_API_KEY.
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams("testdata/script"))
}

func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir: dir, RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			waitOutMidnight(time.UTC)
			sim := simulator.New(simulator.Options{SmallPictures: true})
			api := httptest.NewServer(sim)
			env.Defer(api.Close)
			env.Values["simulator"] = sim
			userHome := filepath.Join(env.WorkDir, "home")
			env.Vars = append(append(env.Vars, "SIMULATOR="+api.URL), isolatedEnv(userHome, api)...)
			return os.MkdirAll(userHome, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": scriptExits, "simulate": scriptSimulate, "requests": scriptRequests, "sent": scriptSent,
			"picture": scriptPicture, "isimage": scriptIsImage, "serviceaccount": scriptServiceAccount,
			"ledger": scriptLedger,
		},
	}
}

func simulatorOf(ts *testscript.TestScript) *simulator.Simulator {
	return ts.Value("simulator").(*simulator.Simulator)
}

// exits CODE PROGRAM ARG… is exec for a command that must fail with that code.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("ended with %v, want exit status %s", err, args[0])
	}
}

// simulate FAULT [TEXT] sets how the simulator answers from now on. An empty FAULT is none.
func scriptSimulate(ts *testscript.TestScript, _ bool, args []string) {
	behaviour := simulator.Behaviour{Fault: simulator.Fault(args[0])}
	if len(args) > 1 {
		behaviour.Text = args[1]
	}
	simulatorOf(ts).Always(behaviour)
}

// requests N checks how many generating requests have arrived.
func scriptRequests(ts *testscript.TestScript, _ bool, args []string) {
	if n := len(simulatorOf(ts).Calls()); strconv.Itoa(n) != args[0] {
		ts.Fatalf("%d requests arrived, want %s", n, args[0])
	}
}

// [!] sent REGEXP matches the body of the last generating request.
func scriptSent(ts *testscript.TestScript, negated bool, args []string) {
	calls := simulatorOf(ts).Calls()
	if len(calls) == 0 {
		ts.Fatalf("no request arrived")
	}
	if body := calls[len(calls)-1].Body; regexp.MustCompile(args[0]).Match(body) == negated {
		ts.Fatalf("the request was %.2000s", body)
	}
}

// serviceaccount FILE writes a Google key file that signs in at the simulator.
func scriptServiceAccount(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), simulator.ServiceAccount(ts.Getenv("SIMULATOR")), 0o600))
}

// ledger FILE runs the file's SQL on the ledger, which must exist.
func scriptLedger(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(execSQL(filepath.Join(ts.Getenv("HOME"), ".gemdeck", "gemdeck.db"), ts.ReadFile(args[0])))
}

// picture FILE WIDTHxHEIGHT draws a red box on white, in the format of the extension.
func scriptPicture(ts *testscript.TestScript, _ bool, args []string) {
	var width, height int
	_, err := fmt.Sscanf(args[1], "%dx%d", &width, &height)
	ts.Check(err)
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	box := img.Rect.Inset(min(width, height) / 4)
	for y := range height {
		for x := range width {
			if img.Set(x, y, color.White); image.Pt(x, y).In(box) {
				img.Set(x, y, color.NRGBA{R: 200, A: 255})
			}
		}
	}
	format, _ := imaging.FormatOf(filepath.Ext(args[0]))
	var encoded bytes.Buffer
	ts.Check(imagingtest.Encode(&encoded, img, format, 0))
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o755))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), encoded.Bytes(), 0o644))
}

// isimage FILE FORMAT WIDTHxHEIGHT decodes a file whole.
func scriptIsImage(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[0]))
	_, info, err := imagingtest.Decode(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	ts.Check(err)
	if got, want := fmt.Sprintf("%s %dx%d", info.Format, info.Width, info.Height), args[1]+" "+args[2]; got != want {
		ts.Fatalf("%s is %s, want %s", args[0], got, want)
	}
}
