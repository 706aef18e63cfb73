package keeper

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"podfit/internal/runtime/host/bundle"
	"podfit/internal/runtime/host/lease"
)

// Keeper is podfit's end of the pipe. Its methods may be called from any goroutine.
type Keeper struct {
	rpc   *rpc.Client
	cmd   *exec.Cmd
	dir   string
	lease *os.File
}

// Setup is what the keeper is told first.
type Setup struct {
	// Dir is for writable layers and volumes.
	Dir string
	// Runtime is the path of runc or crun.
	Runtime string
}

// Pod is what containers share.
type Pod struct {
	// ID must be fit to name a folder.
	ID          string
	Hostname    string
	HostNetwork bool
	Volumes     []bundle.Volume
}

// Container is one run of a container.
type Container struct {
	// ID must be fit to name a folder, and new.
	ID, Pod string
	*bundle.Container
	CgroupsPath string
	// Logs asks for its output, which is otherwise dropped.
	Logs bool
}

// News is a line of a container's output or, last of all, its exit code.
type News struct {
	// Line is bytes, so that a binary Secret arrives as it is. Cut says that its end was dropped.
	Line   []byte
	Cut    bool
	Exited bool
	Code   int
}

// Stop asks a container to end with its stop signal, or kills it.
type Stop struct {
	ID   string
	Kill bool
}

// Storage is the bytes that a pod has written.
type Storage struct {
	// Layers is by container ID, and Volumes by name.
	Layers, Volumes map[string]int64
}

const dirPrefix = "run-"

// Sweep removes the folders that dead runs left in parent.
func Sweep(parent string) error {
	return lease.Sweep(parent, dirPrefix, os.RemoveAll)
}

type duplex struct {
	io.Reader
	io.WriteCloser
}

// Start starts a keeper, with a new folder in parent.
func Start(parent, runtime string) (*Keeper, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	k := &Keeper{dir: filepath.Join(parent, dirPrefix+rand.Text()), cmd: &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{os.Args[0], Command}, Env: []string{"PATH=" + os.Getenv("PATH")}, Stderr: os.Stderr,
		// In a session of its own, Ctrl-C reaches only podfit, which stops the pods in order.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Cloneflags: syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS},
	}}
	in, inErr := k.cmd.StdinPipe()
	out, outErr := k.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := k.cmd.Start(); err != nil {
		return nil, fmt.Errorf("making namespaces for the containers: %w; inside a container, podfit needs --privileged", err)
	}
	k.rpc = jsonrpc.NewClient(duplex{out, in})
	var err error
	if k.lease, err = lease.Claim(k.dir, 0o700); err == nil {
		err = k.call("Init", Setup{Dir: k.dir, Runtime: runtime})
	}
	if err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

func (k *Keeper) call(method string, args any) error {
	return k.rpc.Call("Keeper."+method, args, new(None))
}

// AddPod makes a pod's namespaces and volumes.
func (k *Keeper) AddPod(p Pod) error { return k.call("AddPod", p) }

// RemovePod undoes AddPod, once the pod's containers have exited.
func (k *Keeper) RemovePod(id string) error { return k.call("RemovePod", id) }

// Run starts a container. Call Wait for each that started.
func (k *Keeper) Run(c Container) error { return k.call("Run", c) }

// Stop signals a container, unless it has exited.
func (k *Keeper) Stop(s Stop) error { return k.call("Stop", s) }

// Wait passes on a container's output until it exits, and returns the exit code.
func (k *Keeper) Wait(id string, log func(line string, cut bool)) (int, error) {
	for {
		var news News
		if err := k.rpc.Call("Keeper.Next", id, &news); err != nil || news.Exited {
			return news.Code, err
		}
		log(string(news.Line), news.Cut)
	}
}

// Storage measures a pod's writable layers and emptyDir volumes.
func (k *Keeper) Storage(pod string) (s Storage, err error) {
	err = k.rpc.Call("Keeper.Storage", pod, &s)
	return s, err
}

// Close ends the keeper and every container, and removes their files.
func (k *Keeper) Close() error {
	_ = k.rpc.Close()
	_ = k.cmd.Wait() // if it had died, a call has said so
	defer k.lease.Close()
	return os.RemoveAll(k.dir)
}
