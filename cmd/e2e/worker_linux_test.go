package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gemdeck/gemdeck/usage"
)

// inOwnGroup prepares a command as the clients do that later kill its whole group.
func inOwnGroup(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (w *world) awaitFamilyEnd(cmd *exec.Cmd) {
	w.t.Helper()
	w.await("every process to end", func() bool { return len(familyOf(cmd)) == 0 })
}

func (w *world) wantSettled() {
	w.t.Helper()
	if row := w.onlyCall(); row.State != usage.Settled || int64(*row.Cost) != w.api.Bill() {
		w.t.Errorf("recorded %+v", row)
	}
}

// worker returns the process that runs the agent's calls.
func (a *agent) worker() int {
	a.t.Helper()
	others := slices.DeleteFunc(familyOf(a.cmd), func(pid int) bool { return pid == a.cmd.Process.Pid })
	if len(others) != 1 {
		a.t.Fatalf("beside the server there are %d processes", len(others))
	}
	return others[0]
}

func TestEveryPaidToolOutlivesAKillOfTheServersGroup(t *testing.T) {
	t.Parallel()
	for tool, arguments := range map[string]args{
		"generate_image":  lighthouse("made.png"),
		"generate_speech": {"text": "Hello", "output_path": "made.wav"},
		"generate_text":   {"prompt": "hello"},
		"generate_video":  {"prompt": "waves", "confirm_paid": true, "output_path": "made.mp4"},
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			release := w.stall()
			w.env = append(w.env, "GEMDECK_ALLOW_PRIVATE_URLS=true")
			call := w.connect(inOwnGroup(w.command("serve")), "killer").start(tool, arguments)
			w.awaitRequests(1)
			_, dropped := call.startEndlessDownload()
			if status, err := os.ReadFile(procFile(call.worker(), "status")); err != nil || statusField(string(status), "PPid") == call.cmd.Process.Pid {
				t.Errorf("a kill of the server's children would take the worker: %v", err)
			}
			w.check(syscall.Kill(-call.cmd.Process.Pid, syscall.SIGKILL))
			w.await("the unpaid call to be dropped", dropped)
			release()
			w.awaitFamilyEnd(call.cmd)
			w.wantSettled()
			if name, saves := arguments["output_path"].(string); saves {
				_, err := os.Stat(w.project + "/" + name)
				w.check(err)
			} else if again := w.serve("next").call(tool, arguments); again.Text == "" || len(w.api.Calls()) != 1 {
				t.Errorf("after %d requests, asking again gives %s", len(w.api.Calls()), again.JSON)
			}
		})
	}
}

func TestAPaidCommandOutlivesAKillOfItsGroup(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release := w.stall()
	cmd := inOwnGroup(w.command("generate", "--out", "./dev/../a.png")) // no device
	cmd.Stdin = strings.NewReader("a lighthouse")
	w.check(cmd.Start())
	w.awaitRequests(1)
	w.check(syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	_ = cmd.Wait()
	release()
	w.awaitFamilyEnd(cmd)
	w.wantWholePicture("a.png")
	w.wantSettled()
}

func TestAWorkerStartsAtTheFirstCallAndAgainAfterItsDeath(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	agent := w.serve("patient")
	_, list := agent.request("tools/list", args{})
	if agent.receive(list); len(familyOf(agent.cmd)) != 1 {
		t.Error("listing the tools started a process")
	}
	const model = "gemini-3.8-flash"
	if result := agent.call("set_model", args{"task": "text", "model": model}); !result.Success {
		t.Fatal(result.JSON)
	}
	release := w.stall()
	doomed := agent.start("generate_text", args{"prompt": "hello"})
	w.awaitRequests(1)
	killProcess(agent.worker())
	if result := doomed.result(); result.Error.Code != "API_ERROR" || !strings.Contains(result.Error.Message, "worker") {
		t.Errorf("the pending call gave %s", result.JSON)
	}
	release()
	if result := agent.call("generate_text", args{"prompt": "again"}); !result.Success || !strings.Contains(result.JSON, model) {
		t.Errorf("the next call gave %s", result.JSON)
	}
	if calls, err := w.ledger().Recent(t.Context(), 1); err != nil || calls[0].Client != "patient" {
		t.Errorf("the new worker recorded %+v, %v", calls, err)
	}
}

func TestTheServerEndsWithItsClientThoughItsPipeIsHeld(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	// The shell is the client, and this test is the other process that holds the pipes.
	client := exec.Command("sh", "-c", `"$0" serve; :`, *program)
	client.Dir, client.Env = w.project, w.env
	agent := w.connect(client, "mortal")
	agent.call("get_status", nil)
	w.check(client.Process.Kill())
	w.awaitFamilyEnd(client)
}

func TestAScriptThatPipesInARequestGetsItsAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	request, err := json.Marshal(args{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": args{"name": "generate_image", "arguments": lighthouse("a.png")}})
	w.check(err)
	cmd := w.command("serve")
	cmd.Stdin = strings.NewReader(string(request))
	if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), `"success":true`) || len(familyOf(cmd)) > 0 {
		t.Errorf("%v, with %d processes left: %s", err, len(familyOf(cmd)), out)
	}
}
