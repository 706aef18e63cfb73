package keeper

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/moby/go-archive"
	"golang.org/x/sys/unix"
)

type container struct {
	Container
	// bundle is in memory, and layer on disk.
	bundle, layer string
	// copied is how much of the layer is the image's own files.
	copied  int64
	process *os.Process
	news    chan News
}

func (s *server) Run(spec Container, _ *None) error {
	p, err := s.pod(spec.Pod)
	if err != nil {
		return err
	}
	c := &container{Container: spec, news: make(chan News, 64),
		bundle: filepath.Join(p.memory, "bundles", spec.ID), layer: filepath.Join(p.disk, "layers", spec.ID)}
	if err := mountScratch(c.bundle); err != nil {
		return err
	}
	output, err := c.start(s.runtime, p)
	if err != nil {
		return errors.Join(err, c.remove())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.containers[c.ID] = c
	go c.watch(output)
	return nil
}

// start returns the container's output, or nil if that is not wanted.
func (c *container) start(runtime string, p *pod) (output *os.File, err error) {
	if err := c.mountRoot(); err != nil {
		return nil, fmt.Errorf("making the container's root: %w", err)
	}
	if err := c.writeConfig(p); err != nil {
		return nil, err
	}
	// Detached, the runtime exits at once and leaves the container as the keeper's child.
	log, pidFile := filepath.Join(c.bundle, "log"), filepath.Join(c.bundle, "pid")
	cmd := exec.Command(runtime, "--root", filepath.Join(c.bundle, "state"), "--log", log, "--log-format", "json",
		"run", "--detach", "--bundle", c.bundle, "--pid-file", pidFile, c.ID)
	if c.Logs {
		var w *os.File
		if output, w, err = os.Pipe(); err != nil {
			return nil, err
		}
		defer w.Close()
		cmd.Stdout, cmd.Stderr = w, w
	}
	if err = cmd.Run(); err != nil {
		err = lastError(log, err)
	} else {
		c.process, err = findProcess(pidFile)
	}
	if err != nil {
		output.Close()
	}
	return output, err
}

func findProcess(pidFile string) (*os.Process, error) {
	text, err := os.ReadFile(pidFile)
	if err != nil {
		return nil, err
	}
	pid, err := strconv.Atoi(string(bytes.TrimSpace(text)))
	if err != nil {
		return nil, err
	}
	return os.FindProcess(pid)
}

// lastError returns the runtime's own account of a failure, if it logged one.
func lastError(log string, err error) error {
	text, _ := os.ReadFile(log)
	for line := range bytes.Lines(text) {
		var entry struct{ Level, Msg string }
		if json.Unmarshal(line, &entry) == nil && entry.Level == "error" {
			err = errors.New(entry.Msg)
		}
	}
	return err
}

// mountRoot lays a writable layer over the image, or copies the image where there
// can be no overlay: a kernel without it, or a folder that is on one itself.
func (c *container) mountRoot() error {
	root, upper, work := filepath.Join(c.bundle, "rootfs"), filepath.Join(c.layer, "upper"), filepath.Join(c.layer, "work")
	if err := errors.Join(os.MkdirAll(upper, 0o755), os.MkdirAll(work, 0o755)); err != nil {
		return err
	}
	escape := strings.NewReplacer(`\`, `\\`, ",", `\,`, ":", `\:`).Replace
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", escape(c.Rootfs), escape(upper), escape(work))
	// "volatile" spares each exit a sync of the whole disk. It came with Linux 5.10.
	if mount("overlay", root, "overlay", unix.MS_NODEV, options+",volatile") == nil || mount("overlay", root, "overlay", unix.MS_NODEV, options) == nil {
		return nil
	}
	if err := archive.NewDefaultArchiver().CopyWithTar(c.Rootfs, upper); err != nil {
		return err
	}
	c.copied = diskUsage(c.layer)
	return mount(upper, root, "", unix.MS_BIND, "")
}

func (c *container) remove() error {
	return errors.Join(dropScratch(c.bundle), os.RemoveAll(c.layer))
}

// longestLine is where a line of output is cut. Passed on in parts, it could split a Secret past hiding.
const longestLine = 64 << 10

// watch reports the container's output and then its exit.
func (c *container) watch(output *os.File) {
	if output != nil {
		// The pipe closes when the container's first process exits, as the kernel then kills the rest.
		for r, midLine := bufio.NewReaderSize(output, longestLine), false; ; {
			line, more, err := r.ReadLine()
			if err != nil {
				break
			}
			if !midLine {
				c.news <- News{Line: bytes.Clone(line), Cut: more}
			}
			midLine = more
		}
		output.Close()
	}
	state, _ := c.process.Wait()
	c.news <- News{Exited: true, Code: ExitCode(state)}
}

// ExitCode is as a shell or the kubelet shows it: 128 plus the signal for a process that one killed.
func ExitCode(state *os.ProcessState) int {
	if state == nil {
		return 255
	}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func (s *server) container(id string) *container {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.containers[id]
}

func (s *server) Next(id string, reply *News) error {
	c := s.container(id)
	if c == nil {
		return fmt.Errorf("no container %s", id)
	}
	if *reply = <-c.news; !reply.Exited {
		return nil
	}
	s.mu.Lock()
	delete(s.containers, id)
	s.mu.Unlock()
	return c.remove()
}

func (s *server) Stop(stop Stop, _ *None) error {
	c := s.container(stop.ID)
	if c == nil {
		return nil
	}
	signal := unix.SIGKILL
	if !stop.Kill {
		signal = parseSignal(c.StopSignal)
	}
	if err := c.process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

func parseSignal(text string) syscall.Signal {
	if n, err := strconv.Atoi(text); err == nil && n > 0 && n <= 64 {
		return syscall.Signal(n)
	}
	if signal := unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(text), "SIG")); signal != 0 {
		return signal
	}
	return unix.SIGTERM
}
