//go:build !linux

package controlplane

import "os/exec"

// dieWithParent does nothing: only Linux ties a process's life to its parent's.
func dieWithParent(*exec.Cmd) {}
