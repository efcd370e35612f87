// Package e2e tests gemdeck as a whole program: scripts of what a user types, the soak, the
// live smoke test and the benchmarks. It also checks the direction of every import.
package e2e
