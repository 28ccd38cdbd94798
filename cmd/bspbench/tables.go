package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// tablesSuite compares the load of a CSV file under a condition, or with kinds, with that of the same file without.
func (b *bench) tablesSuite() error {
	const some, all = "type == 'TRANSFER' and amount >= 100", "type != 'NONE' and amount >= 0"
	for _, c := range []struct {
		name, idPrefix, flag, value string
		target                      float64
	}{
		{"--where, integer ids", "", "--where", some, 2},
		{"--where that keeps every row, integer ids", "", "--where", all, 2},
		{"--where, text ids", "account", "--where", some, 2},
		{"--where that keeps every row, text ids", "account", "--where", all, 2},
		{"--kinds, integer ids", "", "--kinds", "customer,shop", 1.5},
	} {
		in, err := b.payments(c.idPrefix)
		if err != nil {
			return err
		}
		with, without := series{engine: embedded.name}, series{engine: "a plain load"}
		for range b.repeats {
			if err := errors.Join(b.timeLoad(&with, in, c.flag, c.value), b.timeLoad(&without, in)); err != nil {
				return err
			}
		}
		b.compare(c.name, loading, with, without, c.target)
	}
	return nil
}

// timeLoad adds to a series the run of a job that does little but load.
func (b *bench) timeLoad(to *series, in input, flags ...string) error {
	output := filepath.Join(b.scratch, "tables")
	_, job, err := b.submit(embedded, output, "degree", append(flags, "--input", in.path, "--top", "1")...)
	to.runs = append(to.runs, outcome{load: job.Seconds.Load})
	return errors.Join(err, os.RemoveAll(output))
}

// payments has eight rows for each account, between accounts drawn at random. About half are transfers of 100 or more.
func (b *bench) payments(idPrefix string) (input, error) {
	accounts := b.scaled(1 << 20)
	return b.input(fmt.Sprint("payments", idPrefix, accounts, ".csv"), func(path string) error {
		r, text := rand.New(rand.NewPCG(1, 1)), []byte("source,target,amount,type\n")
		types := []string{"TRANSFER", "TRANSFER", "TRANSFER", "FEE", "CASH_OUT"}
		for range 8 * accounts {
			text = fmt.Appendf(text, "%s%d,%s%d,%d.%02d,%s\n",
				idPrefix, r.IntN(accounts), idPrefix, r.IntN(accounts), r.IntN(600), r.IntN(100), types[r.IntN(len(types))])
		}
		return os.WriteFile(path, text, 0o644)
	})
}
