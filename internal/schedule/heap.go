package schedule

// entry orders nodes by local score and then by rank, in one comparison.
type entry struct {
	key  uint64
	node int32
}

func newEntry(node int32, local int64, rank uint32) entry {
	return entry{uint64(local)<<32 | uint64(^rank), node}
}

func (e entry) local() int64 { return int64(e.key >> 32) }

// nodeHeap keeps the best node first. Its methods take places, which has each
// node's index in whichever heap holds it, or -1. container/heap's interface
// calls would dominate a profile.
type nodeHeap []entry

// put adds a node, or moves it after its key has changed.
func (h *nodeHeap) put(places []int32, e entry) {
	at := int(places[e.node])
	if at < 0 {
		at, *h = len(*h), append(*h, e)
	} else if (*h)[at].key == e.key {
		return
	}
	h.sift(places, at, e)
}

func (h *nodeHeap) remove(places []int32, node int32) {
	at, last := int(places[node]), len(*h)-1
	if at < 0 {
		return
	}
	moved := (*h)[last]
	*h, places[node] = (*h)[:last], -1
	if at < last {
		h.sift(places, at, moved)
	}
}

// sift stores e at or near index at, wherever the order wants it.
func (h *nodeHeap) sift(places []int32, at int, e entry) {
	s := *h
	for at > 0 && s[(at-1)/2].key < e.key {
		s[at] = s[(at-1)/2]
		places[s[at].node], at = int32(at), (at-1)/2
	}
	for child := 2*at + 1; child < len(s); child = 2*at + 1 {
		if child+1 < len(s) && s[child+1].key > s[child].key {
			child++
		}
		if s[child].key < e.key {
			break
		}
		s[at] = s[child]
		places[s[at].node], at = int32(at), child
	}
	s[at], places[e.node] = e, int32(at)
}

func unplaced(nodes int) []int32 {
	places := make([]int32, nodes)
	for i := range places {
		places[i] = -1
	}
	return places
}
