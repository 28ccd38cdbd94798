// Package hdfstest lends tests the fragile HDFS cluster of .ci/servers: two namenodes and three datanodes, at
// replication 3, in blocks of 1 MiB.
package hdfstest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/bsp/private/fssuite"
)

// Root is the cluster's top folder, given its configuration.
const Root = "hdfs://fragile/"

// A Fault befalls one datanode, or the active namenode, which clients try first. The standby then takes over.
type Fault string

// To stop is SIGKILL, and to freeze is SIGSTOP.
const (
	StopDatanode   Fault = "stop datanode"
	FreezeDatanode Fault = "freeze datanode"
	StopNamenode   Fault = "stop namenode"
	FreezeNamenode Fault = "freeze namenode"
)

// Cluster is the cluster while one test has it.
type Cluster struct {
	// ConfDir is the value for HADOOP_CONF_DIR.
	ConfDir string
	// Datanode is the address of the one that faults befall.
	Datanode string

	t       *testing.T
	control net.Conn
	replies *bufio.Reader
}

// Borrow waits until the cluster is whole and no other test has it, in any process.
func Borrow(t *testing.T) *Cluster {
	control, err := net.Dial("tcp", fssuite.Server(t, "LOCKSTEP_TEST_HDFS_CONTROL"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { control.Close() })
	c := &Cluster{t: t, control: control, replies: bufio.NewReader(control)}
	c.Datanode, c.ConfDir, _ = strings.Cut(c.reply(), " ")
	return c
}

// Suffer causes a fault, which lasts until the test ends.
func (c *Cluster) Suffer(fault Fault) {
	fmt.Fprintln(c.control, fault)
	c.reply()
}

func (c *Cluster) reply() string {
	line, err := c.replies.ReadString('\n')
	rest, ok := strings.CutPrefix(line, "ok")
	if !ok {
		trace, _ := io.ReadAll(c.replies)
		c.t.Fatalf("the fragile cluster failed: %s%s (%v)", line, trace, err)
	}
	return strings.TrimSpace(rest)
}
