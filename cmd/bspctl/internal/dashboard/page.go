package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

const baseSheet = "assets/style.css"

var (
	//go:embed assets/*.html assets/*.css
	assets embed.FS
	style  = styleSheets()
	//go:embed assets/live.js
	script string

	// A page may use its own style, a served one its own script and server too, and nothing else.
	basePolicy   = "default-src 'none'; base-uri 'none'; img-src data:; style-src " + digest(style)
	savedPolicy  = basePolicy + "; form-action 'none'"
	servedPolicy = basePolicy + "; form-action 'self'; script-src " + digest(script) + "; connect-src 'self'; frame-ancestors 'none'"
)

// styleSheets joins the sheets of the page's parts, after the one that they build on.
func styleSheets() string {
	parts, _ := fs.Glob(assets, "assets/*.css") // Neither call can fail on embedded files.
	var all []byte
	for _, name := range slices.Concat([]string{baseSheet}, slices.DeleteFunc(parts, func(n string) bool { return n == baseSheet })) {
		sheet, _ := assets.ReadFile(name)
		all = append(all, sheet...)
	}
	return string(all)
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// templates are parsed on first use, so that other commands do not pay for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":       func() template.CSS { return template.CSS(style) },
		"script":      func() template.JS { return template.JS(script) },
		"savedPolicy": func() string { return savedPolicy },
		// The templates escape markup. These spell out what would be invisible, or would reorder the text around it.
		"line": terminal.Line,
		"text": terminal.Text,

		"bytes":       func(n int64) string { return humanize.IBytes(uint64(n)) },
		"comma":       humanize.Comma,
		"causes":      display.Causes,
		"stalls":      display.Stalls,
		"count":       display.Count,
		"join":        strings.Join,
		"percent":     func(x float64) string { return fmt.Sprintf("%.2f%%", x) },
		"seconds":     seconds,
		"duration":    display.Duration,
		"elapsed":     display.Elapsed,
		"moment":      display.Moment,
		"output":      display.Output,
		"now":         func() string { return time.Now().Format(time.DateTime + " MST") },
		"hostAndPort": hostAndPort,
		"masterState": display.MasterState,
		"groomState":  display.GroomState,
	}).ParseFS(assets, "assets/*.html"))
})

// page is what the layout shows: a cluster, its jobs, one job or a problem.
type page struct {
	Title string
	// Home is the path of the cluster's page. It is empty in a saved page, which has no links and no script.
	Home string
	// Live is true if the page may yet change.
	Live bool

	Cluster *clusterView
	Jobs    *jobLists
	Job     *jobView
	Problem string
	// Sought is the job that was asked for and not found. It may be a name, or a part of an id.
	Sought string
}

func (p page) render() ([]byte, error) {
	var html bytes.Buffer
	err := templates().ExecuteTemplate(&html, "layout.html", p)
	return html.Bytes(), err
}

// seconds is [display.Duration] for times that may be as short as one barrier.
func seconds(s float64) string {
	switch {
	case s > 0 && s < 0.001:
		return fmt.Sprintf("%.0f µs", s*1e6)
	case s > 0 && s < 0.01:
		return fmt.Sprintf("%.1f ms", s*1e3)
	}
	return display.Duration(time.Duration(s * float64(time.Second)))
}
