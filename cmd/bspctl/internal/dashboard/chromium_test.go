package dashboard

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

const browserPatience = 3 * time.Minute

//go:embed testdata/illegible.js
var illegible string

// chromium is started by the first test that needs it, and shared, since it takes seconds to start.
var (
	stopChromium = func() {}
	chromium     = sync.OnceValues(func() (context.Context, error) {
		var ctx context.Context
		ctx, stopChromium = chromedp.NewExecAllocator(context.Background(), slices.Concat(
			chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
				chromedp.ExecPath("chromium"), chromedp.StartTimeout(browserPatience), chromedp.DisableGPU,
				chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true),
				chromedp.Flag("disable-component-update", true),
			})...)
		ctx, _ = chromedp.NewContext(ctx)
		return ctx, chromedp.Do(ctx, chromedp.Navigate("about:blank"))
	})
)

func TestMain(m *testing.M) {
	defer func() { stopChromium() }()
	m.Run()
}

// browser is a tab of headless Chromium.
type browser struct{ ctx context.Context }

// startBrowser opens a tab, which closes when the test ends.
func startBrowser(t *testing.T) browser {
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs chromium on the PATH")
	}
	ctx, err := chromium()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	ctx, cancel = context.WithTimeout(ctx, browserPatience)
	t.Cleanup(cancel)
	// Pages update five times a second here, so that tests do not idle.
	const hurry = `setTimeout = (real => (f, ms) => real(f, ms === 1000 ? 200 : ms))(setTimeout)`
	if _, err := chromedp.Call(ctx, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: hurry}); err != nil {
		t.Fatal(err)
	}
	return browser{ctx}
}

func (b browser) do(t *testing.T, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

// await waits until a JavaScript expression is true. In it, $ finds an element and says looks for visible text.
func (b browser) await(t *testing.T, condition string) {
	t.Helper()
	expression := `(($, says) => Boolean((` + condition + `)))(s => document.querySelector(s), s => document.body.innerText.includes(s))`
	var text string
	for ; b.ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		// An error means that the page is being replaced, or that the element is not there yet.
		if done, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](expression)); done {
			return
		}
		if latest, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText")); err == nil {
			text = latest
		}
	}
	t.Fatalf("gave up waiting for %s in:\n%s", condition, text)
}

// legible checks that no text of the open page is clipped, squeezed, covered or off the screen, in windows from a
// desktop's down to a phone's. If SCREENSHOTS names a folder, it saves a picture of each there, light and dark.
func (b browser) legible(t *testing.T) {
	t.Helper()
	for _, width := range []int64{1280, 850, 380} {
		b.do(t, chromedp.EmulateViewport(width, 800))
		if faults, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](illegible)); err != nil || len(faults) > 0 {
			t.Errorf("at %d pixels (%v):\n%s", width, err, strings.Join(faults, "\n"))
		}
		if folder := os.Getenv("SCREENSHOTS"); folder != "" {
			for _, theme := range []string{"dark", "light"} {
				b.screenshot(t, theme, filepath.Join(folder, fmt.Sprintf("%s-%d-%s.png", filepath.Base(t.Name()), width, theme)))
			}
		}
	}
}

func (b browser) screenshot(t *testing.T, theme, path string) {
	t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
	})
	if err != nil {
		t.Fatal(err)
	}
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, picture, 0o644); err != nil {
		t.Fatal(err)
	}
}
