package load

import (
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

// hold keeps the process's memory at the sum of the curves.
func hold(curves []Curve, now func() time.Duration) {
	var h heap
	for {
		t, want, next := now(), int64(0), Never
		for i := range curves {
			value, steadyUntil := curves[i].follow(t)
			want, next = want+value, min(next, steadyUntil)
		}
		// The kernel charges 8 bytes of page table for each page. Leaving room
		// for those lets a demand equal to the limit fit, as it does in simulate.
		page := int64(os.Getpagesize())
		if err := h.resize(max(0, want-runtimeShare) / (page + 8) * page); err != nil {
			os.Exit(1)
		}
		if next == Never {
			return
		}
		time.Sleep(max(next-now(), memoryStep))
	}
}

// heap is memory outside Go's own, so that it is touched and given back exactly when asked.
type heap struct {
	chunks [][]byte
	size   int64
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
