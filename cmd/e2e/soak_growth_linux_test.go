package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"slices"
)

// A footprint is what a server takes up.
type footprint struct {
	heapKiB, privateKiB, goroutines, descriptors int
}

// vitalsSocket is in the abstract namespace, since a test's folder can be too long for an address.
func (server *soakServer) vitalsSocket() string {
	return fmt.Sprintf("@gemdeck-soak-%d-%s", os.Getpid(), server.client)
}

func (server *soakServer) footprint() footprint {
	conn, err := net.Dial("unix", server.vitalsSocket())
	server.check(err)
	defer conn.Close()
	var v vitals
	server.check(json.NewDecoder(conn).Decode(&v))
	// The stdio workers are a fixed pool.
	goroutines := slices.DeleteFunc(v.Goroutines, func(stack string) bool { return mentionsAny([]byte(stack), "toolCallWorker") })

	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", server.cmd.Process.Pid))
	server.check(err)
	private := int(privateMemory(server.t, server.cmd).now * 1024)
	return footprint{int(v.LiveHeap >> 10), private, len(goroutines), len(descriptors)}
}

// auditGrowth holds an idle server, whatever it has been through, near the size that it had early on.
func (server *soakServer) auditGrowth() {
	// Private memory is there for SQLite, whose memory is not on the heap.
	most := footprint{server.early.heapKiB + 1024, server.early.privateKiB*3 + 32<<10, 25, 32}
	var now footprint
	if !server.eventually(func() bool {
		now = server.footprint()
		return now.heapKiB <= most.heapKiB && now.privateKiB <= most.privateKiB &&
			now.goroutines <= most.goroutines && now.descriptors <= most.descriptors
	}) {
		server.fail("growth", "%s has %+v, and may have %+v", server.client, now, most)
	}
	server.t.Logf("%s went from %+v to %+v in %d requests", server.client, server.early, now, server.requests.Load())
}
