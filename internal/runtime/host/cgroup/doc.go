// Package cgroup makes, limits, measures and removes the cgroups of one run,
// on cgroup v1 and v2. It works only beneath podfit's own cgroup, or in a
// transient systemd scope that it asks for. It decides no values.
package cgroup
