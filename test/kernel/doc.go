// Package kernel tests `podfit run` against the real kernel, as root. The tests skip
// unless PODFIT_KERNEL_TESTS is set. vm.sh runs the same tests on cgroup v2.
package kernel
