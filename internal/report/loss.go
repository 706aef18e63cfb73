package report

// Loss is what happens when nodes are taken away.
type Loss struct{}

func (l *Loss) text(*Printer) {}
