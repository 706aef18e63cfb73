package bundle

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/user"
	specs "github.com/opencontainers/runtime-spec/specs-go"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"podfit/internal/diag"
	"podfit/internal/runtime/host/image"
)

// Container is one container, ready to be started.
type Container struct {
	// Rootfs is the image's, to be covered with a writable layer.
	Rootfs       string
	ReadOnlyRoot bool
	Process      specs.Process
	// Mounts has parents before their children.
	Mounts []Mount
	// StopSignal is a name such as SIGTERM, or a number.
	StopSignal string
}

// Mount puts a volume, or a part of one, in a container.
type Mount struct {
	// Volume is empty for a VOLUME of the image, which is a writable part of the container's own root.
	Volume, SubPath, Path string
	ReadOnly              bool
}

// Check reports what is wrong with a container whatever its image holds.
func (p *Pod) Check(index int) diag.Errors {
	c, field := container(p.Spec, index)
	env, errs := p.env(c, field)
	_, more := p.mounts(c, field, env)
	return append(errs, more...)
}

// Container describes the container at an index of object.Containers.
func (p *Pod) Container(index int, img *image.Image, devices map[corev1.ResourceName][]string) (*Container, diag.Errors) {
	c, field := container(p.Spec, index)
	context := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
	own, errs := p.env(c, field)
	mounts, more := p.mounts(c, field, own)
	errs, mounts = append(errs, more...), append(imageVolumes(img), mounts...)
	who, home, err := p.user(&context, img, field)
	if err != nil {
		errs = append(errs, err)
	}
	args := command(c, img, own)
	if len(args) == 0 {
		errs = append(errs, &diag.Error{Field: field + ".command", Problem: "the image has no command of its own", Fix: "give one here"})
	}

	env := variables{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": home}
	for _, pair := range img.Config.Env {
		if name, value, ok := strings.Cut(pair, "="); ok {
			env[name] = value
		}
	}
	env["HOSTNAME"] = p.Hostname()
	maps.Copy(env, deviceVariables(devices))
	maps.Copy(env, own)

	caps := p.capabilities(&context)
	return &Container{
		Rootfs: img.Rootfs, ReadOnlyRoot: ptr.Deref(context.ReadOnlyRootFilesystem, false),
		Mounts: mounts, StopSignal: cmp.Or(img.Config.StopSignal, "SIGTERM"),
		Process: specs.Process{
			Args: args, Env: env.list(), User: who,
			Cwd:             path.Join("/", cmp.Or(c.WorkingDir, img.Config.WorkingDir)),
			Capabilities:    &specs.LinuxCapabilities{Bounding: caps, Effective: caps, Permitted: caps},
			NoNewPrivileges: !ptr.Deref(context.AllowPrivilegeEscalation, true),
		},
	}, errs
}

// imageVolumes come before the pod's mounts, which cover them.
func imageVolumes(img *image.Image) (mounts []Mount) {
	for _, dir := range slices.Sorted(maps.Keys(img.Config.Volumes)) {
		if dir = path.Join("/", dir); dir != "/" {
			mounts = append(mounts, Mount{SubPath: dir[1:], Path: dir})
		}
	}
	return mounts
}

// command follows Kubernetes: command replaces the image's entrypoint and its arguments, args only the arguments.
func command(c *corev1.Container, img *image.Image, env variables) []string {
	switch {
	case len(c.Command) > 0:
		return env.expandAll(slices.Concat(c.Command, c.Args))
	case len(c.Args) > 0:
		return slices.Concat(img.Config.Entrypoint, env.expandAll(c.Args))
	}
	return slices.Concat(img.Config.Entrypoint, img.Config.Cmd)
}

func (p *Pod) user(context *corev1.SecurityContext, img *image.Image, field string) (who specs.User, home string, _ *diag.Error) {
	pod := ptr.Deref(p.Spec.SecurityContext, corev1.PodSecurityContext{})
	name := img.Config.User
	if uid := cmp.Or(context.RunAsUser, pod.RunAsUser); uid != nil {
		name = strconv.FormatInt(*uid, 10)
	}
	field += ".securityContext"
	found, err := user.GetExecUser(name, &user.ExecUser{Home: "/"}, strings.NewReader(img.Passwd), strings.NewReader(img.Group))
	if err != nil {
		return who, "", &diag.Error{Field: field, Problem: fmt.Sprintf("the image has no user %q", name), Fix: "set runAsUser to a number"}
	}
	if found.Uid == 0 && ptr.Deref(cmp.Or(context.RunAsNonRoot, pod.RunAsNonRoot), false) {
		return who, "", &diag.Error{Field: field, Problem: "container has runAsNonRoot and image will run as root", Fix: "set runAsUser"}
	}
	who.UID, who.GID = uint32(found.Uid), uint32(ptr.Deref(cmp.Or(context.RunAsGroup, pod.RunAsGroup), int64(found.Gid)))
	groups := []uint32{who.GID}
	if ptr.Deref(pod.SupplementalGroupsPolicy, "") != corev1.SupplementalGroupsPolicyStrict {
		for _, gid := range found.Sgids {
			groups = append(groups, uint32(gid))
		}
	}
	for _, gid := range pod.SupplementalGroups {
		groups = append(groups, uint32(gid))
	}
	if pod.FSGroup != nil {
		groups = append(groups, uint32(*pod.FSGroup))
	}
	slices.Sort(groups)
	who.AdditionalGids = slices.Compact(groups)
	return who, found.Home, nil
}

// capabilities starts from what container runtimes usually grant, less the making of device files.
func (p *Pod) capabilities(context *corev1.SecurityContext) (caps []string) {
	dropped := map[string]bool{"NET_RAW": p.Host != nil} // which could read this machine's traffic
	for _, name := range ptr.Deref(context.Capabilities, corev1.Capabilities{}).Drop {
		dropped[strings.TrimPrefix(strings.ToUpper(string(name)), "CAP_")] = true
	}
	for name := range strings.FieldsSeq("AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT") {
		if !dropped[name] && !dropped["ALL"] {
			caps = append(caps, "CAP_"+name)
		}
	}
	return caps
}

func (p *Pod) mounts(c *corev1.Container, field string, env variables) (mounts []Mount, errs diag.Errors) {
	for i, m := range c.VolumeMounts {
		field, subPath := fmt.Sprintf("%s.volumeMounts[%d]", field, i), cmp.Or(m.SubPath, env.expand(m.SubPathExpr))
		if subPath != "" && !filepath.IsLocal(subPath) {
			errs = append(errs, &diag.Error{Field: field, Problem: "the subPath leaves the volume", Fix: "use a relative path without .."})
		}
		at := slices.IndexFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })
		if at < 0 {
			errs = append(errs, &diag.Error{Field: field + ".name", Problem: fmt.Sprintf("the pod has no volume %q", m.Name), Fix: "add it under volumes"})
			continue
		}
		readOnly := m.ReadOnly || projections(&p.Spec.Volumes[at], "") != nil
		mounts = append(mounts, Mount{m.Name, subPath, path.Join("/", m.MountPath), readOnly})
	}
	standard := []Mount{{Volume: shmVolume, Path: "/dev/shm"}}
	for _, f := range p.etcFiles() {
		standard = append(standard, Mount{Volume: etcVolume, SubPath: f.Path, Path: "/etc/" + f.Path})
	}
	for _, m := range standard {
		if !slices.ContainsFunc(mounts, func(own Mount) bool { return own.Path == m.Path }) {
			mounts = append(mounts, m)
		}
	}
	slices.SortStableFunc(mounts, func(a, b Mount) int { return cmp.Compare(a.Path, b.Path) })
	return mounts, errs
}
