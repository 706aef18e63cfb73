package kernel

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const nobody = 65534

func asNobody(s *session) *session {
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	s.cmd.Env, s.cmd.Dir = s.cmd.Env[:1], "/"
	return s
}

func TestWithoutRightsItSaysWhatToDo(t *testing.T) {
	t.Parallel()
	s := asNobody(prepare(t, generator("web", "", "cpu: 10m"), "run", oneCPU)).start()
	s.wantExit(2)
	s.wantLogs("with sudo")
}

func TestGeneratorsNeedOnlyADelegatedCgroup(t *testing.T) {
	t.Parallel()
	s := asNobody(prepare(t, generator("hog", "limits: {memory: 8Mi}", "memory: 16Mi", once), "run", oneCPU))
	// Like systemd's delegation to a user, this leaves out cpusets where that can be done.
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, _ fs.DirEntry, _ error) error {
		if strings.Contains(path, filepath.Base(s.home.RuntimePath())) && !strings.Contains(path, "/cpuset/") {
			must(t, os.Chown(path, nobody, nobody))
		}
		return nil
	})
	if r := s.start().result(1); r.of("hog").OOMKills != 1 {
		t.Errorf("pods: %+v", r.Pods)
	}
}
