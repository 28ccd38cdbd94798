package filter

import (
	"bytes"
	"math/big"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var header = []string{"a", "b", "type", "paid on", "größe"}

// run applies a condition to a row whose cells are separated by pipes.
func run(condition, row string, mark byte) (bool, error) {
	e, err := Parse(condition)
	if err != nil {
		return false, err
	}
	f, err := e.Bind(header, mark)
	if err != nil {
		return false, err
	}
	return f.Keeps(bytes.Split([]byte(row), []byte("|")))
}

func TestConditions(t *testing.T) {
	for _, c := range []struct{ condition, kept, dropped string }{
		{"type == 'FEE' and a >= 100", "100||FEE; 1e3||FEE", "99.99||FEE; 100||fee; 100||; ||FEE; junk||TAX"},
		{"a = 1 OR b <> 2 AnD NOT type != 'x'", "1|2|y; 0|3|x", "0|2|x; 0|3|y"},
		{"(a = 1 or b = 1) and type = 'x'", "0|1|x", "1|1|y"},
		{"5 < a", "6", "5; 4"},
		{"a<=-1.5e-1", "-0.15; -1; -inf", "-0.149; 0; +3"},
		{"a == 7", "7; 007; 7.0; 7.; +7; 70e-1", "7.000001; -7"},
		{"a == 0.1", "0.1; .1; 0.10000000000000000", "0.10000000000001"},
		{"a == '7'", "7", "007; 7.0"},
		{"a < inf", "1e308", "inf; Infinity; 1e999"},
		{"a == 9007199254740993", "9007199254740993; 09007199254740993.0", "9007199254740992; 9007199254740994"},
		{"a < -9223372036854775807", "-9223372036854775808", "-9223372036854775807; -9223372036854775806"},
		{"a in (18446744073709551615, 1e18)", "18446744073709551615; 1000000000000000000", "18446744073709551614; 1000000000000000001"},
		{"a in [3, 1, 2,]", "1; 2.0; 3", "0; 1.5; 4; "},
		{"a not in ('x', 'it''s')", "y; its; a", "x; it's; "},
		{"a >= 'm'", "m; zoo", "lz; Z"},
		{"a == 'x and (y'", "x and (y", "x"},
		{"a", "true; TRUE; 1; t; Yes", "false; 0; "},
		{"not a and b == false", "False|0", "true|0; |0; false|1"},
		{"`paid on` >= 2024-01-05", "|||2024-01-05; |||2024/1/5 0:00; |||2024-01-04T23:00:00-02:00", "|||2024-01-04 23:59:59.999; |||2024-01-05T01:00+02"},
		{`"paid on" == '2024-01-05 10:00'`, "|||2024-01-05T12:00:00+02:00; |||2024-01-05 10:00:00 UTC", "|||2024-01-05"},
		{"a < 2024-01-05 10:00:00.5+01:00 and größe > 1", "2024-01-05T09:00:00.4Z||||2", "2024-01-05T09:00:00.5Z||||2"},
		{"a in (2024-01-05, '2024-01-07')", "2024-01-07 00:00:00", "2024-01-06"},
		{"a < b", "9|10; ash|elm; 10|9x; 2024-01-05T10:00+02:00|2024-01-05 09:00", "10|9; 1|1.0; |1; 1|"},
		{"a != b", "9007199254740993|9007199254740992; 01/02/2024|02/01/2024", "1|1.0; x|x"},
		{"a is null", "; |1", "0"},
		{"größe IS NOT NULL", "||||0", "||||; 1"},
		{"not (a > 1 and b > 1)", "|0; 0|", "|2; |; 2|2"},
		{"not (a > 1 or b > 1)", "0|0", "|0; |2"},
		{"a > 1 or b > 1", "|2", "|0"},
	} {
		for want, rows := range map[bool]string{true: c.kept, false: c.dropped} {
			for row := range strings.SplitSeq(rows, "; ") {
				if got, err := run(c.condition, row, 0); got != want || err != nil {
					t.Errorf("%s on %q: got %v, %v; want %v", c.condition, row, got, err, want)
				}
			}
		}
	}
}

func TestTheDecimalMarkAppliesToCells(t *testing.T) {
	if got, err := run("a == 1.25 and a < b and b in (1000.5, 2)", "1,250|1,0005e3", ','); !got || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := run("a > 1", "1.250", ','); err == nil || !strings.Contains(err.Error(), "--decimal point") {
		t.Errorf("got %v", err)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct{ condition, row, want string }{
		{"a > 5", "n/a", `"n/a" in the column "a" is not a number`},
		{"not a in (1, 2)", "NaN", `"NaN" in the column "a" is not a number`},
		{"a > 5", "0x10", "is not a number"},
		{"a > 5", "1e", "is not a number"},
		{"a > 5", "1,5", "--decimal comma"},
		{"a > 5", "-1,200.5", "remove any marks for thousands"},
		{"a > 5", "1\u00a0200", "remove any marks for thousands"},
		{"a > 2024-01-01", "01/02/2024", `"01/02/2024" in the column "a" does not start with its year`},
		{"a < b", "2024-01-01|1.2.2024 10:00", `in the column "b" does not start with its year`},
		{"a > 2024-01-01", "1704067200", "is not a date"},
		{"a", "maybe", "neither true nor false"},
		{"tpye == 'x'", "", `there is no column "tpye", only "type", `},
		{`type == "FEE"`, "", "text goes in single quotes"},
		{"type == FEE", "", "text goes in single quotes"},
		{`type in ("FEE")`, "", "text goes in single quotes"},
		{"", "", "at its end: expected a column"},
		{"größe > 1 && b < 2", "", `at character 11, "&& b < 2": expected "and"`},
		{"1 < a < 5", "", `at character 7`},
		{"a > 10k", "", `at character 5, "10k"`},
		{"a > 2024-02-30", "", "at character 5"},
		{"a > '01/02/2024'", "", "write a date as 2024-01-31"},
		{"paid on > 1", "", "double quotes"},
		{"type == ‘x’", "", "single quotes"},
		{"a == 'x", "", "never closed"},
		{"(a > 1", "", `at its end: expected ")"`},
		{"a in (1, 2]", "", `expected ")"`},
		{"a in (1, 'x')", "", "of one type"},
		{"a == null", "", `"is null"`},
		{"'a' > 5", "", "tests no column"},
		{"'a' is not null", "", "tests no column"},
		{"a == 'x' or 'y'", "", `at character 13, "'y'": this tests no column`},
		{strings.Repeat("(", 5000), "", "nested deeper"},
		{strings.Repeat("not ", 5000) + "a", "", "nested deeper"},
		{strings.Repeat("a or ", maxLength), "", "longer than"},
	} {
		if _, err := run(c.condition, c.row, '.'); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40s on %q: got %v, want %s", c.condition, c.row, err, c.want)
		}
	}
}

func TestColumns(t *testing.T) {
	e, err := Parse("b > 1 and (`a b` < b or c in ('d'))")
	if err != nil {
		t.Fatal(err)
	}
	if got := e.Columns(); !slices.Equal(got, []string{"a b", "b", "c"}) {
		t.Errorf("got %q", got)
	}
	for want, header := range map[string][]string{"two columns": {"b", "b"}, "no header": nil, "and 8 more": make([]string, 20)} {
		if _, err := e.Bind(header, '.'); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTime(t *testing.T) {
	for text, want := range map[string]string{
		"2024-02-29":                       "2024-02-29T00:00:00Z",
		"1969/12/31 9:05":                  "1969-12-31T09:05:00Z",
		"2024-01-05T10:00:00.123456789Z":   "2024-01-05T10:00:00.123456Z",
		"2024-01-05 10:00:00,5 -0530":      "2024-01-05T15:30:00.5Z",
		"2024-01-05 10:00:00+02":           "2024-01-05T08:00:00Z",
		"2023-02-29":                       "",
		"2024-00-10":                       "",
		"2024-01/05":                       "",
		"2024-01-05 25:00":                 "",
		"2024-01-05 10:00 PM":              "",
		"2024-01-05 10:00:00 Europe/Paris": "",
	} {
		got := ""
		if micros, err := Time([]byte(text)); err == nil {
			got = time.UnixMicro(micros).UTC().Format(time.RFC3339Nano)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func bound(t testing.TB, condition string) *Filter {
	e, err := Parse(condition)
	if err != nil {
		t.Fatal(err)
	}
	f, err := e.Bind(header, '.')
	if err != nil {
		t.Fatal(err)
	}
	return f
}

var payment = bytes.Split([]byte("1250.75|9007199254740993|TRANSFER|2024-01-05 10:00:00|true"), []byte("|"))

func TestRowsAllocateNothing(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector turns off the optimisations that this checks")
	}
	f := bound(t, "a in (1, 1250.75) and b == 9007199254740993 and a < type and type > 'A' and `paid on` > 2024-01-01 and größe")
	if n := testing.AllocsPerRun(10, func() {
		if ok, err := f.Keeps(payment); !ok {
			t.Fatal(ok, err)
		}
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkKeeps(b *testing.B) {
	for _, condition := range []string{"type == 'TRANSFER' and a >= 100", "type in ('A', 'B', 'TRANSFER')", "`paid on` >= 2024-01-01"} {
		b.Run(condition, func(b *testing.B) {
			f := bound(b, condition)
			for b.Loop() {
				_, _ = f.Keeps(payment)
			}
		})
	}
}

// FuzzCondition checks that a condition and its negation never both hold, and fail alike.
func FuzzCondition(f *testing.F) {
	f.Add("type == 'it''s' and not (a >= -1e3 or b is null)", "1|2|x")
	f.Add("`paid on` not in [2024-01-05T10:00+02:00] or a < b", "1|x||2024-01-05")
	f.Fuzz(func(t *testing.T, condition, row string) {
		if _, err := Parse(condition); err != nil || len(condition) > 2*maxDepth-10 {
			return
		}
		kept, err := run(condition, row, '.')
		negated, negatedErr := run("not ("+condition+")", row, '.')
		if kept && negated || (err == nil) != (negatedErr == nil) {
			t.Errorf("%v, %v; negated %v, %v", kept, err, negated, negatedErr)
		}
	})
}

// FuzzCells checks numbers and times against the standard library.
func FuzzCells(f *testing.F) {
	f.Add("-12.5e3", "2024-01-05T10:00:00.25+02:00")
	f.Add("9007199254740993", "9007199254740992")
	f.Fuzz(func(t *testing.T, a, b string) {
		x, ok := parseNumber([]byte(a), '.')
		if want, _ := strconv.ParseFloat(a, 64); ok && x.value != want {
			t.Errorf("got %v, want %v", x.value, want)
		}
		bigX, okX := new(big.Int).SetString(a, 10)
		bigY, okY := new(big.Int).SetString(b, 10)
		if y, _ := parseNumber([]byte(b), '.'); okX && okY && len(a) < 300 && compareNumbers(x, y) != bigX.Cmp(bigY) {
			t.Errorf("got the order %d", compareNumbers(x, y))
		}
		got, ok := instant([]byte(b))
		if want, err := time.Parse(time.RFC3339, b); err == nil && ok && got != want.UnixMicro() {
			t.Errorf("got %d, want %v", got, want)
		}
	})
}
