// Package graphio reads graph files and writes tables of results.
package graphio
