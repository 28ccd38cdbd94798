// Package display writes for a person at a terminal: tables, a job's progress and its summary.
//
// Job names, vertex ids, errors and logs come from users and their files. Whatever is printed here goes
// through [terminal.Text] or [terminal.Line], so that none of it can act as a terminal escape.
package display
