//go:build !amd64

package schedule

// Without vector instructions, a sketch would save too little over rating every node.
var (
	hasVectors   bool
	sketchBlocks func(groups []group, p *probe, outlines []outline)
)
