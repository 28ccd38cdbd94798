package client_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/storage"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

// Run a built-in program and print its result.
func Example() {
	ctx := context.Background()
	c, err := client.Open("demo/client.toml")
	if err != nil {
		log.Fatal(err)
	}
	id, err := c.Submit(ctx, wire.JobSpec{
		Program:      wire.Program{Builtin: "bfs"},
		Inputs:       []storage.Input{{URL: "edges.txt"}},
		Settings:     []wire.Setting{{Name: "source", Value: "1"}, {Name: "undirected", Value: "true"}},
		OutputFormat: "tsv",
	})
	if err != nil {
		log.Fatal(err)
	}
	job, err := c.Wait(ctx, id, nil)
	if err != nil {
		log.Fatal(err)
	}
	if job.State != wire.Succeeded {
		log.Fatalf("job %s %s: %s", id, job.State, job.Error)
	}
	if err := c.Result(ctx, id, os.Stdout); err != nil {
		log.Fatal(err)
	}
	c.Close()
}

// Ship an executable with a side file, and print what it logs until it ends.
func ExampleClient_StageProgram() {
	ctx := context.Background()
	c, err := client.Open("demo/client.toml")
	if err != nil {
		log.Fatal(err)
	}
	program, err := c.StageProgram(ctx, "./kmeans")
	if err != nil {
		log.Fatal(err)
	}
	centres, err := c.Stage(ctx, "centres.txt")
	if err != nil {
		log.Fatal(err)
	}
	id, err := c.Submit(ctx, wire.JobSpec{
		Program: program,
		Files:   []wire.Artifact{centres},
		Inputs:  []storage.Input{{URL: "s3://samples/points"}},
		Output:  "s3://samples/clusters",
		Tasks:   8,
	})
	if err != nil {
		log.Fatal(err)
	}
	_, err = c.Logs(ctx, id, true, func(piece wire.LogPiece) error {
		_, err := fmt.Print(piece.Text)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	c.Close()
}

// Show a job's progress, and why it pauses when the cluster has no leader.
func ExampleClient_Wait() {
	c, err := client.Open("demo/client.toml")
	if err != nil {
		log.Fatal(err)
	}
	job, err := c.Wait(context.Background(), wire.JobID(os.Args[1]), func(p client.Progress) {
		if p.Paused != nil {
			fmt.Println("paused:", p.Paused)
		} else {
			fmt.Println(p.Status.State, "at superstep", p.Status.Superstep)
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(job.State)
	c.Close()
}
