package controlplane

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

// Process is one running component.
type Process struct {
	// LogPath holds all that the process has printed.
	LogPath string

	cmd    *exec.Cmd
	exited chan struct{}
}

func (p *Plane) start(name string, flags ...string) (*Process, error) {
	log, err := os.Create(p.path(fmt.Sprintf("%s-%d.log", name, len(p.processes))))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(filepath.Join(p.bin, name), flags...)
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	process := &Process{LogPath: log.Name(), cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Err reports how it ended.
		close(process.exited)
	}()
	p.processes = append(p.processes, process)
	return process, nil
}

// PID is the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stop kills the process and waits for it. Nothing it holds is worth a
// graceful shutdown, which takes the API server up to a minute.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}

// Err is nil while the process runs, and then quotes the end of its log.
func (p *Process) Err() error {
	select {
	case <-p.exited:
		log, _ := os.ReadFile(p.LogPath)
		return fmt.Errorf("%s ended (%s):\n%s", filepath.Base(p.cmd.Path), p.cmd.ProcessState, log[max(0, len(log)-2000):])
	default:
		return nil
	}
}

// Kubectl runs kubectl as the administrator and returns its standard output, also if it fails.
func (p *Plane) Kubectl(ctx context.Context, args ...string) (string, error) {
	return p.client(ctx, "kubectl", args)
}

// Helm is Kubectl for helm.
func (p *Plane) Helm(ctx context.Context, args ...string) (string, error) {
	return p.client(ctx, "helm", args)
}

// client runs a program that sees none of the user's own settings, plugins or caches.
func (p *Plane) client(ctx context.Context, name string, args []string) (string, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(p.bin, name), args...)
	cmd.Env = []string{"KUBECONFIG=" + p.Kubeconfig, "HOME=" + p.dir}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %v: %w: %s", name, args, err, &stderr)
	}
	return string(out), err
}

// freePorts holds all its listeners until the last is open, so that the ports differ.
func freePorts(count int) ([]int, error) {
	var ports []int
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
