// Package must shortens the set-up of tests.
//
// It is not for users, and may change in any release.
package must

// Get returns the value of a call, and panics if the call failed.
func Get[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
