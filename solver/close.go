package solver

// Close lets later solves reuse the memory of d. It is optional, and ends the
// life of d and of the plans that Plan returned; Results are not affected.
func (d *Descent) Close() {
	for axis := range d.sides {
		d.sides[axis].solver.Close()
		d.sides[axis].solver = nil
	}
}
