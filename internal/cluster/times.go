package cluster

// Times returns n of a. The caller sees to it that they fit on some node.
func (a *Amounts) Times(n int64) Amounts {
	b := a.Clone()
	b.CPU, b.Memory, b.Storage, b.Pods = b.CPU*MilliCPU(n), b.Memory*Bytes(n), b.Storage*Bytes(n), b.Pods*n
	for i := range b.Other {
		b.Other[i].Value *= n
	}
	return b
}
