package wire

// The bounds of a [Preview], which is kept in the log and the history of every master.
const (
	// MaxPreviewSize bounds its bytes, once encoded.
	MaxPreviewSize = 32 << 10
	// MaxPreviewText bounds those of its Text.
	MaxPreviewText = 2 << 10
)

// Preview is a job's result in brief. It has Rows if the result is a graph's table, and otherwise Text.
type Preview struct {
	// Text is how the output begins.
	Text string `json:"text,omitempty" codec:",omitempty"`
	// Rows has the headings and then a few rows: the best by the column named By, or else the first.
	Rows [][]string `json:"rows,omitempty" codec:",omitempty"`
	By   string     `json:"by,omitempty" codec:",omitempty"`
	// Size is the number of rows in the whole result or, with Text, of bytes.
	Size     int64     `json:"size"`
	Pictures []Picture `json:"pictures,omitempty" codec:",omitempty"`
	// LeftOut counts the columns and the pictures for which there was no room.
	LeftOut int `json:"left_out,omitempty" codec:",omitempty"`
}

// PictureKind says what the bars of a [Picture] are.
type PictureKind string

// The kinds of picture.
const (
	// Ranking has a bar for each of the vertices with the highest values.
	Ranking PictureKind = "ranking"
	// Spread has one for each range of values, which counts the vertices in it. RowSpread counts rows instead.
	Spread    PictureKind = "spread"
	RowSpread PictureKind = "row spread"
	// Groups has one for each of the largest groups with one label, which counts its vertices.
	Groups PictureKind = "groups"
	// Sizes has one for each range of sizes, which counts the groups in it.
	Sizes PictureKind = "sizes"
)

// Picture holds the exact figures from which one column of a result is drawn.
type Picture struct {
	Kind   PictureKind `json:"kind"`
	Column string      `json:"column"`
	// Of is the number of vertices, rows or groups that the bars were chosen from or divide.
	Of   int64 `json:"of"`
	Bars []Bar `json:"bars"`
	// Logarithmic is true if the ranges of the bars grow by a factor, and are not of one width.
	Logarithmic bool `json:"logarithmic,omitempty" codec:",omitempty"`
	// Rest counts what is in no bar: values that are not finite, or the vertices of the other groups.
	Rest []Bar `json:"rest,omitempty" codec:",omitempty"`
	// Links[i][j], for j < i, counts the edges between the groups of two bars, in either direction.
	Links [][]int64 `json:"links,omitempty" codec:",omitempty"`
}

// Bar is one figure of a [Picture].
type Bar struct {
	_struct struct{} `codec:",toarray"` //nolint:unused // It tells msgpack to leave out the field names.

	// Label is an id or a range.
	Label string `json:"label"`
	// Value is its length, or 0 if that is not finite.
	Value float64 `json:"value"`
	// Text is the value in a [Ranking], as it is printed, and otherwise where a range begins.
	Text string `json:"text,omitempty"`
}

// Stage is one of the parts of a job that follow each other, such as the steps of a plan.
type Stage struct {
	// Name is empty if the program has named no stages.
	Name string `json:"name"`
	// Options are those that it runs with, whether they were given or are defaults.
	Options []Fact `json:"options,omitempty" codec:",omitempty"`
	// Begun and Ended say how far it is, and Seconds how long it has run.
	Begun   bool    `json:"begun"`
	Ended   bool    `json:"ended"`
	Seconds float64 `json:"seconds"`
	// Done counts the units of its work that are complete, such as iterations. Total is 0 unless it is known.
	Unit  string `json:"unit,omitempty" codec:",omitempty"`
	Done  int64  `json:"done,omitempty" codec:",omitempty"`
	Total int64  `json:"total,omitempty" codec:",omitempty"`
}
