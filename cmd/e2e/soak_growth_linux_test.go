package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
)

// A footprint is what a server takes up.
type footprint struct {
	heapKiB, privateKiB, goroutines, descriptors int
}

// vitalsSocket is in the abstract namespace, since a test's folder can be too long for an address.
func (server *soakServer) vitalsSocket() string {
	return fmt.Sprintf("@gemdeck-soak-%d-%s", os.Getpid(), server.client)
}

// footprint sums the server and its worker.
func (server *soakServer) footprint() footprint {
	total := footprint{0, int(privateMemory(server.t, server.cmd).now * 1024), 0, 0}
	for _, pid := range familyOf(server.cmd) {
		conn, err := net.Dial("unix", fmt.Sprint(server.vitalsSocket(), "-", pid))
		server.check(err)
		var v vitals
		server.check(errors.Join(json.NewDecoder(conn).Decode(&v), conn.Close()))
		descriptors, err := os.ReadDir(procFile(pid, "fd"))
		server.check(err)
		total.heapKiB += int(v.LiveHeap >> 10)
		total.goroutines += len(v.Goroutines)
		total.descriptors += len(descriptors)
	}
	return total
}

// auditGrowth holds an idle server, whatever it has been through, near the size that it had early on.
func (server *soakServer) auditGrowth() {
	// Private memory is there for SQLite, whose memory is not on the heap.
	most := footprint{server.early.heapKiB + 1024, server.early.privateKiB*3 + 32<<10, 45, 50}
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
