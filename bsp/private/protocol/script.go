package protocol

import "github.com/lockstep-bsp/lockstep/bsp/wire"

// A job runs a script as a built-in program, with the script among its side files.
const (
	// StreamingProgram is that [wire.Program.Builtin].
	StreamingProgram = "streaming"
	// ScriptSetting is the setting that says which side file is the script.
	ScriptSetting = "script"
	// LockSuffix makes of a script's name that of the file in which uv pins its dependencies.
	LockSuffix = ".lock"
)

// IsAlgorithm reports whether the program is one of Lockstep's own, and so neither an executable nor a script.
func IsAlgorithm(p wire.Program) bool { return p.Builtin != "" && p.Builtin != StreamingProgram }
