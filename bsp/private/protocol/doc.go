// Package protocol declares the calls between clients, masters, grooms and workers: the messages, and the methods
// that carry them with the roles that may call each.
//
// Messages are encoded by field name, and some are stored in the Raft log. Add fields freely; never
// rename one or change its meaning.
//
// It is not for users, and may change in any release.
package protocol
