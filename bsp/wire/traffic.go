package wire

// Bytes splits an amount of data by phase.
type Bytes struct {
	Load    int64 `json:"load"`
	Compute int64 `json:"compute"`
	Write   int64 `json:"write"`
}

// Traffic is what tasks have sent in one attempt.
type Traffic struct {
	// Tasks is what they sent to each other. Network is what of that crossed between grooms, as it was packed and framed.
	Tasks   Bytes `json:"tasks"`
	Network Bytes `json:"network"`
}

// Add adds u to t.
func (t *Traffic) Add(u Traffic) {
	t.Tasks.add(u.Tasks)
	t.Network.add(u.Network)
}

func (b *Bytes) add(c Bytes) {
	b.Load, b.Compute, b.Write = b.Load+c.Load, b.Compute+c.Compute, b.Write+c.Write
}
