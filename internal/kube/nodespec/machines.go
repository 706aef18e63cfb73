package nodespec

import "fmt"

// Machine is a cloud's type of node, as it is written after the count, and its advertised size.
type Machine struct{ Name, Size string }

// Machines lists the types that have a preset.
func Machines() []Machine {
	all := make([]Machine, len(presets()))
	for i, m := range presets() {
		all[i] = Machine{m.String(), fmt.Sprintf("%d cpu, %s", m.cores, m.memory)}
	}
	return all
}
