package schedule

// nodeHeap keeps the best of a changing set of nodes first. Its methods take
// places, which has by rank each node's index in whichever heap holds it, or -1.
// container/heap's interface calls would dominate a profile.
type nodeHeap []entry

// put adds a node, or moves it after its score has changed.
func (h *nodeHeap) put(places []int32, e entry) {
	at := int(places[e.rank()])
	if at < 0 {
		at, *h = len(*h), append(*h, e)
	}
	h.sift(places, at, e)
}

func (h *nodeHeap) remove(places []int32, rank uint32) {
	at, last := int(places[rank]), len(*h)-1
	moved := (*h)[last]
	*h, places[rank] = (*h)[:last], -1
	if at < last {
		h.sift(places, at, moved)
	}
}

// sift stores e at or near index at, wherever the order wants it.
func (h *nodeHeap) sift(places []int32, at int, e entry) {
	s := *h
	for at > 0 && s[(at-1)/2] < e {
		s[at] = s[(at-1)/2]
		places[s[at].rank()], at = int32(at), (at-1)/2
	}
	for child := 2*at + 1; child < len(s); child = 2*at + 1 {
		if child+1 < len(s) && s[child+1] > s[child] {
			child++
		}
		if s[child] < e {
			break
		}
		s[at] = s[child]
		places[s[at].rank()], at = int32(at), child
	}
	s[at], places[e.rank()] = e, int32(at)
}

func unplaced(nodes int) []int32 {
	places := make([]int32, nodes)
	for i := range places {
		places[i] = -1
	}
	return places
}
