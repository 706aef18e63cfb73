// Probe is the one program in the tests' images. Each argument is a step, such as
// cat=/etc/hosts or hold=64, and it prints one line for each, errors included.
package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// These keep the garbage collector from undoing a step.
var (
	held     []byte
	listener net.Listener
)

func main() {
	for _, step := range os.Args[1:] {
		name, arg, _ := strings.Cut(step, "=")
		result, err := do(name, arg)
		if err != nil {
			result = "error: " + err.Error()
		}
		fmt.Printf("%s -> %s\n", step, strings.TrimSpace(result))
	}
}

func do(name, arg string) (string, error) {
	n, _ := strconv.Atoi(arg)
	path, text, _ := strings.Cut(arg, ":")
	switch name {
	case "bursts":
		work(n)
		return "ok", nil
	case "env":
		return os.Getenv(arg), nil
	case "who":
		dir, err := os.Getwd()
		host, _ := os.Hostname()
		return fmt.Sprintf("%d:%d pid %d on %s in %s with %d CPUs", os.Getuid(), os.Getgid(), os.Getpid(), host, dir, runtime.NumCPU()), err
	case "cat":
		content, err := os.ReadFile(arg)
		return string(content), err
	case "write":
		return "ok", os.WriteFile(path, []byte(text), 0o644)
	case "fill":
		mib, _ := strconv.Atoi(text)
		return "ok", os.WriteFile(path, make([]byte, mib<<20), 0o644)
	case "link":
		return "ok", os.Symlink(text, path)
	case "listen":
		var err error
		if listener, err = net.Listen("tcp", arg); err != nil {
			return "", err
		}
		return listener.Addr().String(), nil
	case "dial":
		_, err := net.DialTimeout("tcp", arg, 5*time.Second)
		return "ok", err
	case "hold":
		held = make([]byte, n<<20)
		for i := 0; i < len(held); i += 4096 {
			held[i] = 1
		}
	case "child":
		return "ok", exec.Command(os.Args[0], arg).Run()
	case "burn":
		runtime.GOMAXPROCS(n + 1)
		for range n {
			go func() {
				for start := time.Now(); time.Since(start) < time.Hour; {
				}
			}()
		}
	case "term":
		terms := make(chan os.Signal, 1)
		signal.Notify(terms, syscall.SIGTERM)
		fmt.Println("waiting")
		<-terms
	case "sleep":
		time.Sleep(time.Duration(n) * time.Second)
	case "exit":
		os.Exit(n)
	}
	return "ok", nil
}
