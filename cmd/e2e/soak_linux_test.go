package e2e

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/usage"
)

var (
	soakLong = flag.Bool("soak.long", false, "soak with 6,400 calls, and wait for leases to lapse by themselves")
	soakSeed = flag.Uint64("soak.seed", 1, "decides the soak's calls, faults and deaths")
)

// A soak is eight agents at a time sharing one home and one budget for two days. They time out and ask
// again, while their servers and the API fail at random. The seed fixes what happens, but not in which order.
type soak struct {
	*world
	limit             usage.Money
	faults            *soakAPI
	midnight          time.Time
	zones             int
	callsADay, lifeOf int // for each seat, and for each server that is due to die

	mu       sync.Mutex
	orders   map[string]*soakOrder // by prompt
	reported []soakFile
	servers  []*soakServer
	failures map[string]int // by judgement
}

func TestSoak(t *testing.T) {
	s := &soak{
		world:     newWorld(t),
		callsADay: 40, lifeOf: 20, orders: map[string]*soakOrder{}, failures: map[string]int{},
	}
	if *soakLong {
		s.callsADay, s.lifeOf = 400, 60
	}
	seats := make([]*soakSeat, 8)
	// About four fifths of what a day's calls would cost.
	s.limit = usage.Money(len(seats)*s.callsADay) * 16 * usage.Cent / 10
	s.faults = newSoakAPI(t, s.api)
	s.env = append(s.env, "GOOGLE_GEMINI_BASE_URL="+s.faults.server.URL, "TMPDIR="+s.project, "ZONEINFO="+s.userHome,
		"GEMDECK_WAIT_SECONDS=0.4") // so that slow calls become jobs
	s.run("budget", "set", s.limit.Decimal())
	s.moveMidnight(12 * time.Hour)
	defer s.watchWrites()()

	for i := range seats {
		// The first two servers last the whole run, so that a leak has time to show.
		seats[i] = &soakSeat{soak: s, number: i, steady: i < 2, overHTTP: i%4 == 1, dice: rand.New(rand.NewPCG(*soakSeed, uint64(i)))}
	}
	everyone := func(act func(*soakSeat)) {
		var wg sync.WaitGroup
		for _, seat := range seats {
			wg.Go(func() { act(seat) })
		}
		wg.Wait()
	}
	wholeDay := func() {
		s.whileSavingConfig(func() { everyone(func(seat *soakSeat) { seat.work(s.callsADay) }) })
	}

	// Until a server is killed, there is no excuse for a temporary file.
	everyone((*soakSeat).warmUp)
	s.wantNoTemporaryFiles("a living server")

	seats[0].callAcrossMidnight()
	wholeDay()
	s.moveMidnight(2 * time.Second)
	everyone(func(seat *soakSeat) {
		for time.Now().Before(s.midnight) {
			seat.work(1)
			time.Sleep(100 * time.Millisecond)
		}
	})
	s.auditLeases() // while the overnight call is still out
	s.faults.dawn()
	wholeDay()
	everyone((*soakSeat).drain)
	// Idle connections are no leak.
	s.faults.server.CloseClientConnections()
	http.DefaultClient.CloseIdleConnections()
	everyone((*soakSeat).retire)
	s.auditCollecting()
	s.faults.server.Close()
	s.audit()
}

// moveMidnight gives every process a time zone in which the day ends after the wait.
func (s *soak) moveMidnight(wait time.Duration) {
	s.zones++
	s.midnight = time.Now().Add(wait).Truncate(time.Second)
	name, offset := fmt.Sprint("Soak", s.zones), -int32(s.midnight.Unix()%86400)
	// A TZif file (RFC 8536) with no transitions and one type of local time.
	zone := append([]byte("TZif"), make([]byte, 16)...)
	zone, err := binary.Append(zone, binary.BigEndian, []int32{0, 0, 0, 0, 1, 4, offset})
	s.check(err)
	s.check(os.WriteFile(filepath.Join(s.userHome, name), append(zone, "\x00\x00SOK\x00"...), 0o600))
	s.run("config", "set", "timezone", name)
}

// fail reports the first few times that a judgement goes against the run.
func (s *soak) fail(check, format string, args ...any) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failures[check]++; s.failures[check] <= 3 {
		s.t.Errorf("%s: %s", check, fmt.Sprintf(format, args...))
	}
}

// eventually reports whether done comes true in the time that a lease and a slow machine need.
func (s *soak) eventually(done func() bool) bool {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
