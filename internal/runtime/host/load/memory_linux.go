package load

import (
	"errors"
	"os"
	"syscall"
	"time"
)

const (
	chunkSize = 64 << 20
	// memoryStep is how often the amount changes on a slope.
	memoryStep = 50 * time.Millisecond
	// runtimeShare is set aside for what the Go runtime touches after the start.
	runtimeShare = 384 << 10
)

// hold keeps the process's memory, and its files in memory, at their curves.
func hold(curves []Curve, now func() time.Duration) {
	var h heap
	stores := []func(bytes int64) error{h.take}
	for fd := 3; len(stores) < len(curves); fd++ {
		stores = append(stores, openFile(fd).resize)
	}
	for {
		t, next := now(), Never
		for i := range curves {
			want, steadyUntil := curves[i].follow(t)
			if next = min(next, steadyUntil); stores[i](want) != nil {
				os.Exit(1)
			}
		}
		if next == Never {
			return
		}
		time.Sleep(max(next-now(), memoryStep))
	}
}

// file is what a container writes to a volume in memory. It never shrinks below what earlier runs left.
type file struct {
	fd         int
	left, size int64
}

func openFile(fd int) *file {
	var stat syscall.Stat_t
	_ = syscall.Fstat(fd, &stat) // a bad descriptor fails again in resize
	return &file{fd, stat.Size, stat.Size}
}

func (f *file) resize(size int64) error {
	// In small steps, since the kernel takes back all of one that meets a limit.
	const step = 1 << 20
	for size = max(size, f.left); f.size < size; {
		more := min(size-f.size, step)
		if err := syscall.Fallocate(f.fd, 0, f.size, more); err == nil {
			f.size += more
		} else if !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
	if f.size == size {
		return nil
	}
	f.size = size
	return syscall.Ftruncate(f.fd, size)
}

// heap is memory outside Go's own, so that it is touched and given back exactly when asked.
type heap struct {
	chunks [][]byte
	size   int64
}

// take leaves room for the 8 bytes of page table that the kernel charges for each
// page. That lets a demand equal to the limit fit, as it does in simulate.
func (h *heap) take(bytes int64) error {
	page := int64(os.Getpagesize())
	return h.resize(max(0, bytes-runtimeShare) / (page + 8) * page)
}

// resize takes a whole number of pages.
func (h *heap) resize(size int64) error {
	for page := int64(os.Getpagesize()); h.size < size; h.size += page {
		if h.size == int64(len(h.chunks))*chunkSize {
			chunk, err := syscall.Mmap(-1, 0, chunkSize, syscall.PROT_READ|syscall.PROT_WRITE,
				syscall.MAP_PRIVATE|syscall.MAP_ANONYMOUS|syscall.MAP_NORESERVE)
			if err != nil {
				return err
			}
			// Huge pages would round the amount up. A kernel without them refuses, which is as good.
			_ = syscall.Madvise(chunk, syscall.MADV_NOHUGEPAGE)
			h.chunks = append(h.chunks, chunk)
		}
		h.chunks[h.size/chunkSize][h.size%chunkSize] = 1
	}
	for h.size > size {
		last := (h.size - 1) / chunkSize
		h.size = max(size, last*chunkSize)
		if err := syscall.Madvise(h.chunks[last][h.size%chunkSize:], syscall.MADV_DONTNEED); err != nil {
			return err
		}
	}
	return nil
}
