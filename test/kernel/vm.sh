#!/bin/bash
# Runs the kernel tests on cgroup v2, in a throwaway virtual machine. Emulation is
# slow, so it leaves out those that -test.short does; -test.short=false adds them.
#
# usage: test/kernel/vm.sh LAUNCHER [TEST FLAG]...
#
# LAUNCHER boots the machine. It must take `-m MIB -t SECONDS -f FOLDER COMMAND...`,
# copy the folder into the working directory, and run the command as root with busybox.
set -euo pipefail
launcher=$(realpath "${1:?usage: $0 LAUNCHER [TEST FLAG]...}")
shift
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bin=$work/bin
mkdir -p "$bin/root"

export CGO_ENABLED=0
go build -ldflags=-w -o "$bin" ./cmd/podfit ./test/hosttest/probe
go test -ldflags=-w -c -o "$bin" ./test/kernel ./internal/runtime/host/cgroup

# The machine has no libraries, so the runtime brings its own.
runtime=$(command -v "${OCI_RUNTIME:-runc}")
cp "$runtime" "$bin"
ldd "$runtime" | grep -o '/[^ ]*' | xargs cp -L --parents -t "$bin/root"

cat >"$bin/inside.sh" <<'END'
set -e
cp -a bin/root/* /
# A runtime cannot pivot away from the initial RAM disk, but it can from a bind mount of it.
mkdir /new
mount --rbind / /new
export PODFIT_KERNEL_TESTS=1 PODFIT_TEST_EXACT_SCORES=1 PODFIT_TEST_BIN=$PWD/bin PATH=$PWD/bin:$PATH
cd /new
mount --move . /
chmod 755 . "./$PODFIT_TEST_BIN/.."
exec chroot . sh -c 'cgroup.test && kernel.test -test.parallel=3 "$@"' sh "$@"
END
"$launcher" -m 3072 -t 600 -f "$bin" sh bin/inside.sh -test.short "$@"
