package wire

// The limits of one job. The leader refuses a job that is past any of them.
const (
	// MaxTasks bounds the tasks of a job.
	MaxTasks = 1024
	// MaxArtifactSize bounds the bytes of an executable or a side file.
	MaxArtifactSize = 1 << 30
	// MaxStdinSize bounds those of a job's standard input.
	MaxStdinSize = 16 << 30
	// MaxSpecSize bounds the bytes of an encoded [JobSpec]: its arguments, settings and input names.
	MaxSpecSize = 256 << 10
	// MaxInputFiles bounds the files that a job's inputs name.
	MaxInputFiles = 100_000
)
