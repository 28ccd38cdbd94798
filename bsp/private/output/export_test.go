package output

import "testing"

// SetStride makes a test's few bytes take several strides.
func SetStride(t *testing.T, bytes int64) {
	usual := stride
	stride = bytes
	t.Cleanup(func() { stride = usual })
}

// SetFooter registers a footer for one test.
func SetFooter(t *testing.T, format string, footer Footer) {
	RegisterFooter(format, footer)
	t.Cleanup(func() { footers.Delete(format) })
}
