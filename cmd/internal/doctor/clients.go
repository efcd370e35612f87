package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/setup"
	mcpclient "github.com/gemdeck/gemdeck/server/client"
	"github.com/gemdeck/gemdeck/server/engine"
)

// startTimeout has room for a keyring that is slow to answer.
const startTimeout = 20 * time.Second

func (d *Doctor) checkClients(ctx context.Context, here *engine.Status) {
	host, err := setup.Host(d.Home)
	if err != nil {
		d.report("clients", Failed, err.Error(), "set HOME, and run this in a folder that exists")
		return
	}
	registrations := host.Registrations()
	if len(registrations) == 0 {
		d.report("clients", Warned, "gemdeck is in no client's settings", "run `gemdeck setup`")
	}
	for _, r := range registrations {
		switch id := r.Client.ID; {
		case r.Err != nil:
			d.report(id, Failed, r.Err.Error(), "correct the file")
		case r.RejectedBOM:
			d.report(id, Failed, r.Path+" starts with a byte order mark, which "+r.Client.Name+" is reported to reject", "run "+setupCommandFor(r))
		case r.Disabled:
			d.report(id, Warned, "switched off in "+r.Path, "switch gemdeck on in "+r.Client.Name)
		case r.URL != "":
			d.report(id, Warned, r.Path+" connects over HTTP, which is not tested", "keep `gemdeck` or `gemdeck serve --http` running")
		case r.Scope == clients.Project && !d.startsOnlyGemdeck(r):
			d.report(id, Warned, r.Path+" was not run: it comes with the project, and has a program, arguments or variables of its own",
				"read the entry; "+setupCommandFor(r)+" points it at this program")
		default:
			d.checkLaunch(ctx, host, r, here)
		}
	}
	for _, key := range host.ExposedKeys() {
		d.report("exposed key", Failed, fmt.Sprintf("%s has a credential in clear at %s", key.Path, key.Where),
			"take it out, and revoke it if the file was ever shared; `gemdeck login` stores gemdeck's keys")
	}
}

// startsOnlyGemdeck reports whether an entry is safe to run though anyone may have written it.
func (d *Doctor) startsOnlyGemdeck(r clients.Registration) bool {
	path, err := exec.LookPath(r.Command)
	for name, value := range r.Env {
		if name != "GEMDECK_HOME" || value != d.Home {
			return false
		}
	}
	stdio := regexp.MustCompile(`^serve( --toolsets[ =]\w[\w,]*)*$`)
	return err == nil && setup.IsThisProgram(path) && stdio.MatchString(strings.Join(r.Args, " "))
}

func setupCommandFor(r clients.Registration) string {
	return fmt.Sprintf("`gemdeck setup --client %s --scope %s`", r.Client.ID, r.Scope)
}

// checkLaunch starts a registration as its client would, and compares what
// that server sees with what this process sees.
func (d *Doctor) checkLaunch(ctx context.Context, host clients.Host, r clients.Registration, here *engine.Status) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, r.Command, r.Args...)
	if slices.ContainsFunc(r.Args, func(arg string) bool { return strings.HasPrefix(arg, "--toolsets") }) {
		cmd.Args = append(cmd.Args, "--toolsets", "manage") // which has get_status
	}
	cmd.Env = host.Environment(r)
	there, err := mcpclient.Probe(ctx, cmd)
	if err != nil {
		d.report(r.Client.ID, Failed, fmt.Sprintf("the command in %s fails: %v", r.Path, err), "run "+setupCommandFor(r))
		return
	}
	credential := there.Credentials[there.Backend]
	if !credential.Configured {
		fix := ""
		if here != nil && here.Credentials[here.Backend].Configured {
			fix = r.Client.Name + " does not pass on your shell's variables: run `gemdeck setup` to store the credential, without a passphrase"
		}
		d.report(r.Client.ID, Failed, "starts, but "+credential.Problem, fix)
		return
	}
	d.report(r.Client.ID, Passed, fmt.Sprintf("%s entry starts; %s credential from %s", r.Scope, there.Backend, credential.Source), "")
	d.checkStripped(r, cmd.Env)
}

// checkStripped warns of variables that steer gemdeck here, and do not reach the client's server.
func (d *Doctor) checkStripped(r clients.Registration, environ []string) {
	stripped := func(name string) bool {
		return d.Getenv(name) != "" && !slices.ContainsFunc(environ, func(variable string) bool {
			return strings.HasPrefix(strings.ToUpper(variable), strings.ToUpper(name)+"=")
		})
	}
	warn := func(name, fix string) {
		d.report(r.Client.ID, Warned, fmt.Sprintf("%s may not pass on %s", r.Client.Name, name), fix)
	}
	for _, name := range []string{"GEMDECK_HOME", "HTTPS_PROXY", "https_proxy"} {
		if stripped(name) {
			warn(name, "add it to the variables of gemdeck's entry in "+r.Path)
		}
	}
	entries, _ := d.Settings.List() // Run has reported its failure
	for _, entry := range entries {
		if entry.Source == config.FromEnvironment && entry.Key != "port" && stripped(entry.Variable) && !d.isStored(entry) {
			warn(entry.Variable, fmt.Sprintf("store it with `gemdeck config set %s \"$%s\"`", entry.Key, entry.Variable))
		}
	}
}

// isStored reports whether a server that is given no variables would have the same value.
func (d *Doctor) isStored(entry config.Entry) bool {
	stored, _ := d.Settings.Stored().Get(entry.Key) // Run has reported its failure
	return stored.Value == entry.Value
}
