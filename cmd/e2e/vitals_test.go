package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"

	"github.com/gemdeck/gemdeck/cmd/internal/cli"
)

// vitalsVariable names, with its process id, a socket on which a gemdeck under test reports its vitals.
const vitalsVariable = "GEMDECK_TEST_VITALS"

// vitals are what only a process itself can tell. Its resident size follows its busiest moment,
// and so hides a leak.
type vitals struct {
	LiveHeap   uint64
	Goroutines []string // their stacks
}

func mainWithVitals() {
	if socket := os.Getenv(vitalsVariable); socket != "" {
		listener, err := net.Listen("unix", fmt.Sprint(socket, "-", os.Getpid()))
		if err != nil {
			panic(err)
		}
		go reportVitals(listener)
	}
	os.Exit(cli.Main("dev"))
}

func reportVitals(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		runtime.GC()
		runtime.GC() // pools are emptied by the second
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		var stacks strings.Builder
		_ = pprof.Lookup("goroutine").WriteTo(&stacks, 2)
		_ = json.NewEncoder(conn).Encode(vitals{memory.HeapAlloc, strings.Split(stacks.String(), "\n\n")})
		conn.Close()
	}
}
