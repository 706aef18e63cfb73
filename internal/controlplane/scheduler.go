package controlplane

import (
	"encoding/json"
	"fmt"
	"os"

	schedulerv1 "k8s.io/kube-scheduler/config/v1"
)

// unthrottled is a request rate that no component reaches here.
const unthrottled = 10000

// StartScheduler runs kube-scheduler with config, or with its default profile
// if that is nil. The connection and leader election are filled in here. Stop
// the process before starting another.
func (p *Plane) StartScheduler(config *schedulerv1.KubeSchedulerConfiguration, flags ...string) (*Process, error) {
	var full schedulerv1.KubeSchedulerConfiguration
	if config != nil {
		full = *config
	}
	full.SetGroupVersionKind(schedulerv1.SchemeGroupVersion.WithKind("KubeSchedulerConfiguration"))
	full.LeaderElection.LeaderElect = new(false)
	full.ClientConnection.Kubeconfig = p.Kubeconfig
	full.ClientConnection.QPS, full.ClientConnection.Burst = unthrottled, unthrottled
	text, err := json.Marshal(&full)
	if err != nil {
		return nil, err
	}
	path := p.path(fmt.Sprintf("scheduler-%d.json", len(p.processes)))
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return nil, err
	}
	return p.start("kube-scheduler", append([]string{"--config=" + path, "--secure-port=0"}, flags...)...)
}
