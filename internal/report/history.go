package report

// History is what a cluster reports of a pod's past.
type History struct{}

func (h *History) text(*Printer) {}
