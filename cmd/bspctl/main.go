// Bspctl is Lockstep's one binary: it submits and follows jobs, and runs the masters and the grooms.
// Run "bspctl help" for its commands.
package main

import (
	"os"

	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/command"
)

func main() { os.Exit(command.Main(os.Args[1:])) }
