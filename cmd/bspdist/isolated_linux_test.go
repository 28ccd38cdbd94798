package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/must"
	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// machineVariable names the folder of a test that runs on its own machine.
const machineVariable = "LOCKSTEP_TEST_MACHINE"

var releasedBinary = sync.OnceValues(func() ([]byte, error) {
	r := sample()
	r.root = "../.."
	return r.compile("linux", runtime.GOARCH)
})

// machine has its own network, mounts, host name and processes. What a test starts there can reach nothing else, and
// ends with the test.
type machine struct {
	*testing.T
	// dir is the working folder, and has a release's bspctl in bin.
	dir string
}

// onMachine runs a test again on a machine, where it calls test. That takes root, the tools and a build
// without cgo, so it skips unless LOCKSTEP_TEST_PLATFORMS is set.
func onMachine(t *testing.T, tools string, test func(machine)) {
	if dir := os.Getenv(machineVariable); dir != "" {
		m := machine{t, dir}
		t.Setenv("PATH", filepath.Join(dir, "bin")+":"+os.Getenv("PATH"))
		t.Setenv("BSP_CLUSTER", "")
		// With no address but 127.0.0.1, the C library may resolve no name.
		m.sh("ip link set lo up; ip address add 127.0.0.2/8 dev lo; hostname localhost; mount -t tmpfs none /run")
		test(m)
		return
	}
	if tools += " ip unshare setpriv"; os.Getenv("LOCKSTEP_TEST_PLATFORMS") == "" {
		t.Skipf("set LOCKSTEP_TEST_PLATFORMS=1; it needs root and %s", tools)
	}
	for _, tool := range strings.Fields(tools) {
		if _, err := exec.LookPath(tool); err != nil {
			t.Fatal(err)
		}
	}
	t.Parallel()
	dir := t.TempDir()
	must.Get(0, os.Chmod(filepath.Dir(dir), 0o755)) // Other users work in it.
	must.Get(0, os.Mkdir(filepath.Join(dir, "bin"), 0o755))
	must.Get(0, os.WriteFile(filepath.Join(dir, "bin", "bspctl"), must.Get(releasedBinary()), 0o755))
	// The shell is the first process, which must reap orphans.
	cmd := exec.Command("unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--mount-proc", "--kill-child",
		"sh", "-c", `"$@"; exit`, "sh", os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=8m", "-test.v")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), machineVariable+"="+dir), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
}

func (m machine) path(names ...string) string { return filepath.Join(m.dir, filepath.Join(names...)) }

func (m machine) write(name, content string) {
	must.Get(0, os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	must.Get(0, os.WriteFile(m.path(name), []byte(content), 0o644))
}

func (m machine) command(script string, args ...string) *exec.Cmd {
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = m.dir
	return cmd
}

// sh runs a script, which must succeed, and returns its standard output.
func (m machine) sh(script string, args ...string) string {
	m.Helper()
	var stderr strings.Builder
	cmd := m.command(script, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		m.Fatalf("%s %q: %v\n%s%s", script, args, err, out, &stderr)
	}
	return string(out)
}

// await runs a script until it succeeds.
func (m machine) await(script string) {
	m.Helper()
	bspctltest.Await(m, script, func() bool { return m.command(script+" || { sleep 0.2; false; }").Run() == nil })
}

// start runs a script beside the test, and shows the end of its output if the test fails.
func (m machine) start(name, script string, args ...string) *exec.Cmd {
	log := must.Get(os.CreateTemp(m.dir, name+".log"))
	defer log.Close()
	cmd := m.command(script, args...)
	cmd.Stdout, cmd.Stderr = log, log
	must.Get(0, cmd.Start())
	m.Cleanup(func() {
		if m.Failed() {
			m.Logf("%s ends:\n%s", name, m.sh(`tail -n 50 "$1" | cut -c -400`, log.Name()))
		}
	})
	return cmd
}
