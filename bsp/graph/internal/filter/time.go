package filter

import (
	"bytes"
	"errors"
	"regexp"
	"time"
)

var (
	errNotTime   = errors.New("is not a date such as 2024-01-31, or a time such as 2024-01-31 10:00:00")
	errLocalDate = errors.New("does not start with its year, so its day and month are ambiguous; write dates as 2024-01-31")

	localDate = regexp.MustCompile(`^\d\d?(/\d\d?/\d\d|[-./]\d\d?[-./]\d{4})\b`)
)

// Time reads an ISO 8601 date or time as microseconds since 1970. One that names no zone is in UTC.
// The error completes a sentence that starts with the cell.
func Time(text []byte) (int64, error) {
	if micros, ok := instant(text); ok {
		return micros, nil
	}
	if localDate.Match(text) {
		return 0, errLocalDate
	}
	return 0, errNotTime
}

// instant is by hand since time.Parse would need a try, and an allocated error, for each of a dozen layouts.
func instant(text []byte) (micros int64, ok bool) {
	if len(text) < len("2024-1-5") || text[4] != '-' && text[4] != '/' {
		return 0, false
	}
	r := timeReader{rest: text}
	year := r.field(4, 4, 9999)
	r.need(text[4])
	month := r.field(1, 2, 12)
	r.need(text[4])
	day := r.field(1, 2, 31)
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	micros = date.UnixMicro()
	if r.take('T') || r.take(' ') {
		micros += r.clock()
		micros -= r.zone()
	}
	return micros, !r.bad && len(r.rest) == 0 && month > 0 && day > 0 && (day <= 28 || date.Day() == day)
}

type timeReader struct {
	rest []byte
	bad  bool
}

func (r *timeReader) take(c byte) bool {
	if len(r.rest) == 0 || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *timeReader) need(c byte) { r.bad = !r.take(c) || r.bad }

// field reads a number of between fewest and most digits.
func (r *timeReader) field(fewest, most, limit int) (value int) {
	n := 0
	for ; n < min(most, len(r.rest)) && r.rest[n]-'0' <= 9; n++ {
		value = value*10 + int(r.rest[n]-'0')
	}
	r.rest, r.bad = r.rest[n:], r.bad || n < fewest || value > limit
	return value
}

// clock gives the microseconds since midnight, and drops any finer digits.
func (r *timeReader) clock() int64 {
	hour := r.field(1, 2, 23)
	r.need(':')
	micros := int64(hour*60+r.field(2, 2, 59)) * 60e6
	if !r.take(':') {
		return micros
	}
	micros += int64(r.field(2, 2, 60)) * 1e6
	if r.take('.') || r.take(',') {
		var digits []byte
		digits, r.rest = cutDigits(r.rest)
		r.bad = r.bad || len(digits) == 0
		for i, unit := 0, int64(1e5); i < len(digits) && unit > 0; i, unit = i+1, unit/10 {
			micros += int64(digits[i]-'0') * unit
		}
	}
	return micros
}

// zone gives the microseconds by which the clock is ahead of UTC.
func (r *timeReader) zone() int64 {
	r.take(' ')
	minute := int64(60e6)
	switch {
	case r.take('-'):
		minute = -minute
	case r.take('Z'):
		return 0
	case !r.take('+'):
		r.rest = bytes.TrimPrefix(r.rest, []byte("UTC"))
		return 0
	}
	minutes := 60 * r.field(2, 2, 23)
	if r.take(':') || len(r.rest) > 0 {
		minutes += r.field(2, 2, 59)
	}
	return int64(minutes) * minute
}
