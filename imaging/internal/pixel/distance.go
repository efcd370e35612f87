package pixel

// Distance returns the most that two pixels differ in any channel.
func Distance(p, q []byte) int {
	gap := func(i int) byte { return max(p[i], q[i]) - min(p[i], q[i]) }
	return int(max(gap(0), gap(1), gap(2), gap(3)))
}
