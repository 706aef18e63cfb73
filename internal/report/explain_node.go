package report

import (
	"math"

	"podfit/internal/answer/findings"
)

// NodeView is what the kubelet and the kernel make of a pod.
type NodeView findings.NodeView

// PodOnNode is the node's part of an ExplainedPod. A Rejected pod has none of it.
type PodOnNode struct {
	// Cgroup maps file names to their text, on cgroup v2 unless --cgroup says otherwise.
	Cgroup map[string]string `json:"cgroup,omitzero"`
	// CgroupPath is from the cgroup root, with UID for the pod's uid.
	CgroupPath string `json:"cgroupPath,omitzero"`
	// AssumedNode is the node that the figures are for, if the pod is on none.
	AssumedNode string `json:"assumedNode,omitzero"`
	// Eviction is absent for a pod that is on no node.
	Eviction *EvictionPlace `json:"eviction,omitzero"`
}

// EvictionPlace is a pod's place in line when its node is short of memory and each pod has grown as far as it may.
type EvictionPlace struct {
	// Place counts from 1, the first to go. It is 0 for a critical pod, which is never evicted.
	Place int `json:"place"`
	Of    int `json:"of"`
	// After is the pod that goes just before this one.
	After string `json:"after,omitzero"`
}

// ContainerOnNode is the node's part of an ExplainedContainer.
type ContainerOnNode struct {
	// Cgroup maps file names to their text.
	Cgroup map[string]string `json:"cgroup,omitzero"`
	// OOMScoreAdj is absent if it depends on a node, and none is known.
	OOMScoreAdj *int `json:"oomScoreAdj,omitzero"`
	// SureCores is what the container gets while every container on its node is as busy as it can be.
	SureCores float64 `json:"sureCores,omitzero"`
	// MaxCores is what it can use on an idle node.
	MaxCores float64 `json:"maxCores,omitzero"`
	// Sees is what programs find when they look.
	Sees *ContainerSees `json:"sees,omitzero"`
	// Settings are the heap, worker and GPU settings found in its env, command and args.
	Settings []string `json:"settings,omitzero"`
	// Sizing has the settings that would suit its limits or, without them, its requests.
	Sizing []Sizing `json:"sizing,omitzero"`
}

// ContainerSees is what the usual tools show inside a container.
type ContainerSees struct {
	// Nproc is the CPUs that it may run on, and CPUs all those that top lists.
	Nproc int `json:"nproc"`
	CPUs  int `json:"cpus"`
	// Memory is the total that free and top show.
	Memory string `json:"memory"`
}

// Sizing is one setting that would suit a kind of program.
type Sizing struct {
	// Program is gunicorn, nginx, Go, JVM or Node.
	Program string `json:"program"`
	Setting string `json:"setting"`
	Why     string `json:"why"`
}

func (v *NodeView) pod() (doc PodOnNode) {
	if v == nil {
		return doc
	}
	doc.Cgroup, doc.CgroupPath = v.Cgroup.Files(v.Config.CgroupVersion), v.Config.Driver.PodPath(v.Pod.Shape.QOS, "UID")
	if v.Neighbours {
		doc.Eviction = &EvictionPlace{Place: v.Eviction.Place, Of: v.Eviction.Of}
		if after := v.Eviction.After; after != nil {
			doc.Eviction.After = after.Key()
		}
	} else if v.Node != v.Pod.Node {
		doc.AssumedNode = v.Node.Name
	}
	return doc
}

func (v *NodeView) container(index int) (doc ContainerOnNode) {
	if v == nil {
		return doc
	}
	c := &v.Containers[index]
	doc.Cgroup, doc.OOMScoreAdj, doc.SureCores = c.Cgroup.Files(v.Config.CgroupVersion), c.OOMScoreAdj, math.Round(c.Sure*1000)/1000
	if !math.IsInf(c.Most, 0) {
		doc.MaxCores = c.Most
	}
	if v.Size != nil {
		doc.Sees = &ContainerSees{Nproc: c.Visible, CPUs: v.Size.Cores(), Memory: v.Size.Memory.String()}
	}
	for _, s := range c.Settings {
		doc.Settings = append(doc.Settings, s.String())
	}
	for _, s := range c.Sizing {
		doc.Sizing = append(doc.Sizing, Sizing(s))
	}
	return doc
}
