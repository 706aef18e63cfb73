package usage

// Replicas is the demand of some of a workload's pods. A series that it leaves out is the Spec's own.
type Replicas struct {
	Count int `json:"count"`
	// Pods names those of them that existed at the end of the history.
	Pods   []string         `json:"pods,omitempty"`
	CPU    Series[MilliCPU] `json:"cpu,omitempty"`
	Memory Series[Bytes]    `json:"memory,omitempty"`
}

// Of returns the demand of each pod in one entry of Replicas.
func (s *Spec) Of(r Replicas) *Spec {
	own := *s
	own.Replicas = nil
	if len(r.CPU) > 0 {
		own.CPU = r.CPU
	}
	if len(r.Memory) > 0 {
		own.Memory = r.Memory
	}
	return &own
}
