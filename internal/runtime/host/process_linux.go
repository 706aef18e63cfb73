package host

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"podfit/internal/runtime/host/cgroup"
	"podfit/internal/runtime/host/keeper"
	"podfit/internal/runtime/host/load"
)

// generator is a load generator.
type generator struct {
	program  load.Program
	group    *cgroup.Group
	oomScore int
	// files has one for each of the program's curves of memory but the first.
	files  []*os.File
	cmd    *exec.Cmd
	stdout io.Reader

	mu   sync.Mutex
	load load.Load
	// stdin is nil until the generator has begun.
	stdin io.Writer
}

func (r *run) generator(now time.Duration, oomScore int) (process, error) {
	c, p := r.container, r.pod
	g := &generator{program: programOf(c.Usage, p.Storage.EmptyDirs, now), load: loadOf(c.Usage, p.ready), group: r.group, oomScore: oomScore}
	for len(p.files[c.Index]) < len(g.program.Memory)-1 {
		fd, err := unix.MemfdCreate("podfit-volume", unix.MFD_CLOEXEC)
		if err != nil {
			return nil, os.NewSyscallError("memfd_create", err)
		}
		p.files[c.Index] = append(p.files[c.Index], os.NewFile(uintptr(fd), "volume"))
	}
	g.files = p.files[c.Index]
	return g, nil
}

func (g *generator) setLoad(l load.Load) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.load = l; g.stdin != nil {
		_, _ = g.stdin.Write(l.Encode()) // fails only if it has exited
	}
}

func (g *generator) start() error {
	g.cmd = &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{os.Args[0], load.Command}, ExtraFiles: g.files,
		// One more than the threads leaves room for the memory and the timers.
		Env: []string{fmt.Sprint("GOMAXPROCS=", g.program.Threads+1), "GOGC=off", "GODEBUG=asyncpreemptoff=1"},
		// In a group of its own, Ctrl-C reaches only podfit, which stops the pods in order.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	stdin, err := g.cmd.StdinPipe()
	if err != nil {
		return err
	}
	if g.stdout, err = g.cmd.StdoutPipe(); err != nil {
		return err
	}
	if err := g.cmd.Start(); err != nil {
		return err
	}
	if err := g.place(stdin); err != nil {
		stdin.Close()
		_ = g.cmd.Wait()
		return fmt.Errorf("starting the load generator: %w", err)
	}
	return nil
}

// place moves the generator into its cgroup only once it is ready, so that its own start-up counts against no limit.
func (g *generator) place(stdin io.Writer) error {
	if _, err := stdin.Write(g.program.Encode()); err != nil {
		return err
	}
	if _, err := g.stdout.Read(make([]byte, 1)); err != nil {
		return err
	}
	if err := errors.Join(setOOMScore(g.cmd.Process.Pid, g.oomScore), g.group.Add(g.cmd.Process.Pid)); err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stdin = stdin
	_, err := stdin.Write(g.load.Encode())
	return err
}

func (g *generator) wait() (int, error) {
	// Waiting on the pipe takes no thread, as Wait alone would for each container.
	_, _ = g.stdout.Read(make([]byte, 1))
	_ = g.cmd.Wait() // the exit code tells all
	return keeper.ExitCode(g.cmd.ProcessState), nil
}

func (g *generator) signal(kill bool) {
	signal := syscall.SIGTERM
	if kill {
		signal = syscall.SIGKILL
	}
	_ = g.cmd.Process.Signal(signal) // fails only if it has exited
}

// contained is an image's program, which the keeper runs.
type contained struct {
	keeper *keeper.Keeper
	spec   keeper.Container
	log    func(line string, cut bool)
}

func (h *host) imageProcess(r *run, oomScore int) (process, error) {
	devices := map[corev1.ResourceName][]string{}
	for _, g := range r.container.Grants {
		for _, id := range g.IDs {
			if g.Resource != corev1.ResourceCPU {
				devices[g.Resource] = append(devices[g.Resource], strconv.Itoa(id))
			}
		}
	}
	c, errs := h.describe(r.pod.template, r.pod.bundle, r.container.Index, devices)
	if errs != nil {
		return nil, errs
	}
	c.Process.OOMScoreAdj = &oomScore
	r.sizesHeap = sizesHeap(r.container.Spec, c.Process.Args, c.Process.Env)
	pod, name := r.pod.Key(), r.container.Spec.Name
	return &contained{
		keeper: h.images.keeper,
		spec:   keeper.Container{ID: r.id, Pod: r.pod.UID, Container: c, CgroupsPath: r.group.RuntimePath(), Logs: h.Log != nil},
		log: func(line string, cut bool) {
			if cut {
				h.Log(pod, name, h.redact.Head(line))
			} else {
				h.Log(pod, name, h.redact.Replace(line))
			}
		},
	}, nil
}

func (c *contained) start() error { return c.keeper.Run(c.spec) }

func (c *contained) wait() (int, error) {
	code, err := c.keeper.Wait(c.spec.ID, c.log)
	if err != nil {
		return code, fmt.Errorf("the process that keeps the containers failed: %w", err)
	}
	return code, nil
}

// signal can fail only if the keeper has died, which wait reports.
func (c *contained) signal(kill bool) { _ = c.keeper.Stop(keeper.Stop{ID: c.spec.ID, Kill: kill}) }
