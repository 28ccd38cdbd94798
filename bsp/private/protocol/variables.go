package protocol

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Variables is the content of an artifact of the kind wire.Variables.
type Variables struct {
	// Salt is random, so that nobody can try guesses at the values against the artifact's digest.
	Salt string
	// Set holds each as NAME=value.
	Set []string
}

// MaxVariablesSize bounds the bytes of a job's variables. Linux starts no process with a single one of twice that.
const MaxVariablesSize = 64 << 10

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)
	// These keep a worker within its cores, its memory and its folder, and let tasks agree on a hash.
	reservedName = regexp.MustCompile(`^(LOCKSTEP_.*|GOMAXPROCS|GOMEMLIMIT|TMPDIR|PYTHONHASHSEED)$`)
)

// CheckVariables refuses variables that a job may not set. Its error shows nothing that may be a value.
func CheckVariables(variables []string) error {
	size := 0
	for _, variable := range variables {
		name, value, assigned := strings.Cut(variable, "=")
		switch size += len(variable); {
		case !assigned || !variableName.MatchString(name):
			return errors.New("give each variable by itself as NAME=value, with a name such as API_TOKEN")
		case reservedName.MatchString(name):
			return fmt.Errorf("a job may not change %s, since Lockstep sets it and relies on it", name)
		case strings.Contains(value, "\x00"):
			return fmt.Errorf("the value of %s holds a zero byte, which no variable can", name)
		case size > MaxVariablesSize:
			return fmt.Errorf("the variables are over the limit of %d KiB; ship a side file", MaxVariablesSize>>10)
		}
	}
	return nil
}
