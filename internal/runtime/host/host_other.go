//go:build !linux

package host

import (
	"context"
	"errors"

	"podfit/internal/kube/plan"
)

var errNotLinux = errors.New("podfit run needs Linux, whose kernel enforces the limits; " +
	"run it in a Linux virtual machine (WSL 2 on Windows, Lima or Colima on macOS), or use podfit simulate, which works here")

// ThisMachine measures what is free here.
func ThisMachine() (Machine, error) { return Machine{}, errNotLinux }

// Open readies this machine to run a plan's pods.
func Open(context.Context, Machine, *plan.Plan, Options) (Runtime, error) {
	return nil, errNotLinux
}
