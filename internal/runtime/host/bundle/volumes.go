package bundle

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"podfit/internal/diag"
)

// Medium is where a volume is kept.
type Medium uint8

// The media. Only what containers write to a Disk volume ever reaches a disk.
const (
	Disk   Medium = iota // an emptyDir
	Memory               // an emptyDir on a tmpfs of its own
	Files                // read-only files, in memory
)

// Volume is a folder that the pod's containers share.
type Volume struct {
	Name   string
	Medium Medium
	// Bytes is the size of a Memory volume.
	Bytes int64
	Files []File
	// Group is the pod's fsGroup, or nil.
	Group *int64
}

// File is one file of a volume.
type File struct {
	Path    string
	Mode    fs.FileMode
	Content []byte
}

// Volumes that every pod has. No volume in a manifest can have a dot in its name.
const (
	etcVolume = "podfit.etc"
	shmVolume = "podfit.shm"
)

// Volumes returns those of the pod's volumes that the given containers mount, by index in object.Containers.
func (p *Pod) Volumes(containers []int) ([]Volume, diag.Errors) {
	mounted := map[string]bool{}
	for _, index := range containers {
		c, _ := container(p.Spec, index)
		for _, m := range c.VolumeMounts {
			mounted[m.Name] = true
		}
	}
	volumes := []Volume{{Name: etcVolume, Medium: Files, Files: p.etcFiles()}, {Name: shmVolume, Medium: Memory, Bytes: 64 << 20}}
	var errs diag.Errors
	for i := range p.Spec.Volumes {
		if v := &p.Spec.Volumes[i]; mounted[v.Name] {
			volume, more := p.volume(v, fmt.Sprintf("volumes[%d]", i))
			volumes, errs = append(volumes, volume), append(errs, more...)
		}
	}
	return volumes, errs
}

func (p *Pod) volume(v *corev1.Volume, field string) (volume Volume, errs diag.Errors) {
	volume.Name = v.Name
	if p.Spec.SecurityContext != nil {
		volume.Group = p.Spec.SecurityContext.FSGroup
	}
	if !filepath.IsLocal(v.Name) || strings.ContainsAny(v.Name, "./") {
		errs = append(errs, &diag.Error{Field: field + ".name", Problem: fmt.Sprintf("%q is not a volume name", v.Name), Fix: "use letters, digits and -"})
	}
	for _, dir := range p.EmptyDirs {
		if dir.Name == v.Name && dir.InMemory {
			volume.Medium, volume.Bytes = Memory, int64(dir.Size)
		}
	}
	if projected := projections(v, field); projected != nil {
		volume.Medium = Files
		for _, one := range projected {
			files, more := p.project(one)
			volume.Files, errs = append(volume.Files, files...), append(errs, more...)
		}
	}
	return volume, errs
}

// projection is one source of a volume's files: keys of a ConfigMap or Secret, or fields of the pod.
type projection struct {
	source
	keys   []corev1.KeyToPath
	fields []corev1.DownwardAPIVolumeFile
	mode   *int32
}

// projections is nil for a volume that is not made of files from the API.
func projections(v *corev1.Volume, field string) []projection {
	switch {
	case v.ConfigMap != nil:
		s := v.ConfigMap
		return []projection{{source: source{field + ".configMap", configMap, s.Name, s.Optional}, keys: s.Items, mode: s.DefaultMode}}
	case v.Secret != nil:
		s := v.Secret
		return []projection{{source: source{field + ".secret", secret, s.SecretName, s.Optional}, keys: s.Items, mode: s.DefaultMode}}
	case v.DownwardAPI != nil:
		return []projection{{source: source{field: field + ".downwardAPI"}, fields: v.DownwardAPI.Items, mode: v.DownwardAPI.DefaultMode}}
	case v.Projected == nil:
		return nil
	}
	// There is no API server here, so a service account token is left out.
	all := []projection{}
	for i, s := range v.Projected.Sources {
		field, mode := fmt.Sprintf("%s.projected.sources[%d]", field, i), v.Projected.DefaultMode
		switch {
		case s.ConfigMap != nil:
			all = append(all, projection{source: source{field + ".configMap", configMap, s.ConfigMap.Name, s.ConfigMap.Optional}, keys: s.ConfigMap.Items, mode: mode})
		case s.Secret != nil:
			all = append(all, projection{source: source{field + ".secret", secret, s.Secret.Name, s.Secret.Optional}, keys: s.Secret.Items, mode: mode})
		case s.DownwardAPI != nil:
			all = append(all, projection{source: source{field: field + ".downwardAPI"}, fields: s.DownwardAPI.Items, mode: mode})
		}
	}
	return all
}

func (p *Pod) project(from projection) (files []File, errs diag.Errors) {
	add := func(path string, mode *int32, content []byte, err *diag.Error) {
		if err == nil && !filepath.IsLocal(path) {
			err = &diag.Error{Field: from.field, Problem: fmt.Sprintf("the path %q leaves the volume", path), Fix: "use a relative path without .."}
		}
		if err != nil {
			errs = append(errs, err)
		}
		files = append(files, File{path, fs.FileMode(ptr.Deref(mode, ptr.Deref(from.mode, 0o644))).Perm(), content})
	}
	for i, item := range from.fields {
		value, err := p.downward(item.FieldRef, item.ResourceFieldRef, nil, fmt.Sprintf("%s.items[%d]", from.field, i))
		add(item.Path, item.Mode, []byte(value), err)
	}
	if from.kind == "" {
		return files, errs
	}
	values, err := p.values(p.Data.files, from.source)
	if err != nil {
		return nil, diag.Errors{err}
	}
	if len(from.keys) == 0 {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			add(key, nil, values[key], nil)
		}
	}
	for _, item := range from.keys {
		if value, found, err := p.value(p.Data.files, from.source, item.Key); found || err != nil {
			add(item.Path, item.Mode, value, err)
		}
	}
	return files, errs
}

func (p *Pod) etcFiles() []File {
	hosts, resolv := "127.0.0.1\tlocalhost\n::1\tlocalhost\n", ""
	if p.Host != nil {
		hosts, resolv = string(p.Host.Hosts)+"\n", string(p.Host.ResolvConf)
	}
	hosts += "127.0.0.1\t" + p.Hostname() + "\n"
	for _, alias := range p.Spec.HostAliases {
		hosts += alias.IP + "\t" + strings.Join(alias.Hostnames, "\t") + "\n"
	}
	return []File{{"hosts", 0o644, []byte(hosts)}, {"hostname", 0o644, []byte(p.Hostname() + "\n")}, {"resolv.conf", 0o644, []byte(resolv)}}
}
