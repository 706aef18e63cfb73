package controlplane

import (
	"encoding/json"
	"fmt"
	"os"
)

// unthrottled is a request rate that no component reaches here.
const unthrottled = 10000

// StartScheduler runs kube-scheduler with a KubeSchedulerConfiguration, or with
// its default profile if that is nil. Stop the process before starting another.
//
// The configuration is JSON because the Go type, being newer than the server,
// writes fields that the server refuses. Its connection is filled in here.
func (p *Plane) StartScheduler(config json.RawMessage, flags ...string) (*Process, error) {
	fields := map[string]any{
		"apiVersion":       "kubescheduler.config.k8s.io/v1",
		"kind":             "KubeSchedulerConfiguration",
		"leaderElection":   map[string]any{"leaderElect": false},
		"clientConnection": map[string]any{"kubeconfig": p.Kubeconfig, "qps": unthrottled, "burst": unthrottled},
	}
	if config != nil {
		if err := json.Unmarshal(config, &fields); err != nil {
			return nil, err
		}
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	path := p.path(fmt.Sprintf("scheduler-%d.json", len(p.processes)))
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return nil, err
	}
	return p.start("kube-scheduler", append([]string{"--config=" + path, "--secure-port=0"}, flags...)...)
}
