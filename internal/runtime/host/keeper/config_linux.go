package keeper

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/moby/profiles/seccomp"
	specs "github.com/opencontainers/runtime-spec/specs-go"
)

// writeConfig writes the bundle's config.json. It sets no limits: the cgroup exists, and has them already.
func (c *container) writeConfig(p *pod) (err error) {
	spec := confined()
	spec.Process, spec.Root = &c.Process, &specs.Root{Path: "rootfs", Readonly: c.ReadOnlyRoot}
	spec.Linux.CgroupsPath = c.CgroupsPath
	spec.Linux.Namespaces = append(spec.Linux.Namespaces, p.namespaces...)
	for i, m := range c.Mounts {
		source := p.volumes[m.Volume]
		if m.Volume == "" {
			source = filepath.Join(c.bundle, "rootfs")
		}
		if m.SubPath != "" {
			staged := filepath.Join(c.bundle, fmt.Sprint("subpath-", i))
			if err := stage(source, m.SubPath, staged); err != nil && m.Volume == "" {
				continue // it is behind a link of the image's, and stays as the image has it
			} else if err != nil {
				return fmt.Errorf("mounting a subPath of volume %s: %w", m.Volume, err)
			}
			source = staged
		}
		options := []string{"rbind", "rprivate", "nodev"}
		if m.ReadOnly {
			options = append(options, "ro")
		}
		spec.Mounts = append(spec.Mounts, specs.Mount{Destination: m.Path, Type: "bind", Source: source, Options: options})
	}
	if spec.Linux.Seccomp, err = seccomp.GetDefaultProfile(spec); err != nil {
		return err
	}
	text, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.bundle, "config.json"), text, 0o600)
}

// confined is what every container gets: its own processes, mounts and view of
// cgroups, no devices but the runtime's harmless few, and no way to set the kernel.
func confined() *specs.Spec {
	inert := func(more ...string) []string { return append([]string{"nosuid", "noexec", "nodev"}, more...) }
	return &specs.Spec{
		Version: "1.0.2",
		Mounts: []specs.Mount{
			{Destination: "/proc", Type: "proc", Source: "proc", Options: inert()},
			{Destination: "/dev", Type: "tmpfs", Source: "tmpfs", Options: []string{"nosuid", "mode=755", "size=64m"}},
			{Destination: "/dev/pts", Type: "devpts", Source: "devpts", Options: []string{"nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620", "gid=5"}},
			{Destination: "/dev/mqueue", Type: "mqueue", Source: "mqueue", Options: inert()},
			{Destination: "/sys", Type: "sysfs", Source: "sysfs", Options: inert("ro")},
			// Go, the JVM and Node size themselves by what they read here.
			{Destination: "/sys/fs/cgroup", Type: "cgroup", Source: "cgroup", Options: inert("ro")},
		},
		Linux: &specs.Linux{
			Namespaces: []specs.LinuxNamespace{{Type: specs.PIDNamespace}, {Type: specs.MountNamespace}, {Type: specs.CgroupNamespace}},
			Resources:  &specs.LinuxResources{Devices: []specs.LinuxDeviceCgroup{{Allow: false, Access: "rwm"}}},
			MaskedPaths: []string{"/proc/acpi", "/proc/asound", "/proc/interrupts", "/proc/kcore", "/proc/keys", "/proc/latency_stats",
				"/proc/sched_debug", "/proc/scsi", "/proc/timer_list", "/proc/timer_stats", "/sys/devices/virtual/powercap", "/sys/firmware"},
			ReadonlyPaths: []string{"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"},
		},
	}
}
