package keeper

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	specs "github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"podfit/internal/runtime/host/bundle"
)

type pod struct {
	disk, memory string
	namespaces   []specs.LinuxNamespace
	// volumes maps names to folders.
	volumes map[string]string
}

func (s *server) AddPod(spec Pod, _ *None) error {
	p := &pod{disk: filepath.Join(s.disk, spec.ID), memory: filepath.Join(s.memory, spec.ID), volumes: map[string]string{}}
	if err := mountScratch(p.memory); err != nil {
		return err
	}
	for _, v := range spec.Volumes {
		if err := p.addVolume(v); err != nil {
			return fmt.Errorf("volume %s: %w", v.Name, err)
		}
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // for good: the thread ends with this goroutine
		done <- p.addNamespaces(spec)
	}()
	if err := <-done; err != nil {
		return fmt.Errorf("making the pod's namespaces: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pods[spec.ID] = p
	return nil
}

func (s *server) pod(id string) (*pod, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.pods[id]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("no pod %s", id)
}

func (s *server) RemovePod(id string, _ *None) error {
	p, err := s.pod(id)
	if err != nil {
		return err
	}
	s.mu.Lock()
	delete(s.pods, id)
	s.mu.Unlock()
	return errors.Join(dropScratch(p.memory), os.RemoveAll(p.disk))
}

// addNamespaces moves this thread to new namespaces, and keeps them alive with bind mounts. That takes the place of a pause container.
func (p *pod) addNamespaces(spec Pod) error {
	type kind struct {
		flag int
		file string
		name specs.LinuxNamespaceType
	}
	kinds := []kind{{unix.CLONE_NEWUTS, "uts", specs.UTSNamespace}, {unix.CLONE_NEWIPC, "ipc", specs.IPCNamespace}}
	if !spec.HostNetwork {
		kinds = append(kinds, kind{unix.CLONE_NEWNET, "net", specs.NetworkNamespace})
	}
	for _, k := range kinds {
		if err := unix.Unshare(k.flag); err != nil {
			return os.NewSyscallError("unshare", err)
		}
		path := filepath.Join(p.memory, k.file)
		if err := bindFile("/proc/thread-self/ns/"+k.file, path); err != nil {
			return err
		}
		p.namespaces = append(p.namespaces, specs.LinuxNamespace{Type: k.name, Path: path})
	}
	if err := unix.Sethostname([]byte(spec.Hostname)); err != nil || spec.HostNetwork {
		return os.NewSyscallError("sethostname", err)
	}
	// As in containerd 2, any user may listen on a low port. Where /proc/sys is read-only, only root may.
	_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	return raiseLoopback()
}

func bindFile(source, target string) error {
	if err := os.WriteFile(target, nil, 0o600); err != nil {
		return err
	}
	return os.NewSyscallError("mount", unix.Mount(source, target, "", unix.MS_BIND, ""))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("ioctl", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

func (p *pod) addVolume(v bundle.Volume) error {
	dir, mode := filepath.Join(p.memory, "volumes", v.Name), 0o777|fs.ModeSticky
	if v.Medium == bundle.Disk {
		dir, mode = filepath.Join(p.disk, "volumes", v.Name), 0o777
	}
	p.volumes[v.Name] = dir
	err := os.MkdirAll(dir, 0o755)
	if v.Medium == bundle.Memory {
		err = mount("tmpfs", dir, "tmpfs", unix.MS_NODEV|unix.MS_NOSUID, fmt.Sprint("size=", v.Bytes))
	}
	var groupRead fs.FileMode
	if err == nil && v.Group != nil {
		mode, groupRead = mode|fs.ModeSetgid, 0o440
		err = os.Chown(dir, 0, int(*v.Group))
	}
	if err = errors.Join(err, os.Chmod(dir, mode)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range v.Files {
		err := errors.Join(root.MkdirAll(filepath.Dir(f.Path), 0o755), root.WriteFile(f.Path, f.Content, 0o600), root.Chmod(f.Path, f.Mode|groupRead))
		if err != nil {
			return err
		}
	}
	return nil
}

// stage binds a part of a volume to target. A container may have put links in the volume,
// so the part is opened within it and mounted by its descriptor, never by its path.
func stage(volume, part, target string) error {
	root, err := os.OpenRoot(volume)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Stat(part); errors.Is(err, fs.ErrNotExist) {
		if err := errors.Join(root.MkdirAll(part, 0o777), root.Chmod(part, 0o777)); err != nil {
			return err
		}
	}
	f, err := root.OpenFile(part, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	source := fmt.Sprint("/proc/self/fd/", f.Fd())
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return mount(source, target, "", unix.MS_BIND, "")
	}
	return bindFile(source, target)
}

func (s *server) Storage(id string, reply *Storage) error {
	p, err := s.pod(id)
	if err != nil {
		return err
	}
	*reply = Storage{Layers: map[string]int64{}, Volumes: map[string]int64{}}
	for name, dir := range p.volumes {
		reply.Volumes[name] = diskUsage(dir)
	}
	s.mu.Lock()
	var running []*container
	for _, c := range s.containers {
		if c.Pod == id {
			running = append(running, c)
		}
	}
	s.mu.Unlock()
	for _, c := range running {
		reply.Layers[c.ID] = max(0, diskUsage(c.layer)-c.copied)
	}
	return nil
}

// diskUsage is what du says. Files come and go meanwhile, so errors are passed over.
func diskUsage(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
			}
		}
		return nil
	})
	return bytes
}
