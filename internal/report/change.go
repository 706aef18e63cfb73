package report

// Change is what applying files does to a cluster.
type Change struct{}

func (c *Change) text(*Printer) {}
