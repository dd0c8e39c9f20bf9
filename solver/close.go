package solver

import "sync"

// spareBuffers holds the memory of closed Descents. Allocation would be a large
// part of a small solve.
var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

// Close lets later solves reuse the memory of d. It is optional, and ends the
// life of d and of the plans that Plan returned; Results are not affected.
// Closing twice is harmless.
func (d *Descent) Close() {
	const small = 1 << 18
	if d.sides[Samples].solver == nil {
		return
	}
	for axis := range d.sides {
		d.sides[axis].solver.Close()
		for _, v := range []view{d.x.views[axis], d.y.views[axis]} {
			if cap(v.storage.Data) <= small {
				spareBuffers.Put(v.buffers)
			}
		}
	}
	*d = Descent{}
}
