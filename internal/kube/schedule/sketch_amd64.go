package schedule

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

// sketchBlocks gives the outline of each block of the groups.
//
//go:noescape
func sketchBlocks(groups []group, p *probe, outlines []outline)
