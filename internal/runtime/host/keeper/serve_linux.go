package keeper

import (
	"errors"
	"fmt"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// None is the reply of a call that has none.
type None struct{}

// server is the keeper's end of the pipe.
type server struct {
	runtime string
	// disk and memory each hold a folder for each pod.
	disk, memory string

	mu         sync.Mutex
	pods       map[string]*pod
	containers map[string]*container
}

// lifeline is stdin. At its end the keeper exits, without waiting for the calls in progress.
type lifeline struct{}

func (lifeline) Read(p []byte) (int, error) {
	n, err := os.Stdin.Read(p)
	if err != nil {
		os.Exit(0)
	}
	return n, nil
}

// Serve is the keeper process.
func Serve() error {
	if os.Getpid() != 1 {
		return errors.New("this command is for podfit's own use")
	}
	unix.Umask(0o022)
	s := rpc.NewServer()
	if err := s.RegisterName("Keeper", &server{pods: map[string]*pod{}, containers: map[string]*container{}}); err != nil {
		return err
	}
	s.ServeCodec(jsonrpc.NewServerCodec(duplex{lifeline{}, os.Stdout}))
	return nil
}

func (s *server) Init(setup Setup, _ *None) error {
	s.runtime, s.disk, s.memory = setup.Runtime, filepath.Join(setup.Dir, "disk"), filepath.Join(setup.Dir, "memory")
	// The runtime looks its children up in /proc, which must show this PID namespace.
	if err := mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return err
	}
	return mount("tmpfs", s.memory, "tmpfs", unix.MS_NODEV, "mode=0711")
}

// mount makes the target folder first.
func mount(source, target, kind string, flags uintptr, options string) error {
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mounting %s on %s: %w", kind, target, err)
	}
	return nil
}

// mountScratch gives a folder a tmpfs of its own, so that one unmount drops it and all that is mounted in it.
func mountScratch(dir string) error {
	return mount("tmpfs", dir, "tmpfs", unix.MS_NODEV, "mode=0755")
}

func dropScratch(dir string) error {
	if err := unix.Unmount(dir, unix.MNT_DETACH); err != nil {
		return &os.PathError{Op: "unmount", Path: dir, Err: err}
	}
	return os.Remove(dir)
}
