package command

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/private/protocol"
	"github.com/lockstep-bsp/lockstep/bsp/private/remote"
	"github.com/lockstep-bsp/lockstep/bsp/private/terminal"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
	"github.com/lockstep-bsp/lockstep/cmd/bspctl/internal/display"
)

func newJob() *cobra.Command {
	cmd := newParent("job", "List, follow, suspend and kill a cluster's jobs",
		newJobList(),
		newJobStatus(),
		newJobWait(),
		newJobLogs(),
		newJobSuspend(),
		newJobResume(),
		newJobKill(),
		newJobPriority(),
		newJobHistory(),
		newJobReport(),
	)
	for _, child := range cmd.Commands() {
		if strings.Contains(child.Use, "ID") {
			child.ValidArgsFunction = completeJob
		}
	}
	return cmd
}

// completeJob offers the shell the IDs of recent jobs.
func completeJob(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	_ = connect(cmd, func(c *client.Client) error { // Without a cluster there is nothing to offer.
		jobs, err := c.Jobs(cmd.Context(), 20)
		for _, job := range jobs {
			ids = append(ids, cobra.CompletionWithDesc(string(job.ID), terminal.Line(job.Name+", "+string(job.State))))
		}
		return err
	})
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func newJobList() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List jobs, the last to be submitted first",
		Example: `  bspctl job list --cluster demo/client.toml
  bspctl job list --search 'pagerank failed'
  bspctl job list --ended 0 --json`,
		Args: takes(),
	}
	request := declareListing(cmd.Flags())
	return onCluster(cmd, func(c *client.Client, _ []string) error { return listJobs(cmd, c, *request, false) })
}

func declareListing(flags *pflag.FlagSet) *protocol.FindRequest {
	request := &protocol.FindRequest{Ended: 100}
	declareWhole(flags, &request.Ended, "ended", 0, unbounded, "of the jobs that have ended, list the `N` that did so last")
	flags.StringVar(&request.Words, "search", "", "list only jobs with all these `WORDS` in their id, name, user, queue, state or error")
	declareJSON(flags)
	return request
}

func listJobs(cmd *cobra.Command, c *client.Client, request protocol.FindRequest, onlyEnded bool) error {
	found, err := protocol.FindJobs.Call(cmd.Context(), (*remote.Cluster)(c), request)
	if err != nil {
		return err
	}
	jobs := slices.DeleteFunc(found.Jobs, func(job wire.JobStatus) bool { return onlyEnded && !job.State.Ended() })
	err = show(cmd, list(jobs), display.Jobs(jobs))
	if total := found.Page.Total; request.Ended > 0 && total > request.Ended {
		tell(cmd, "Not listed: %s that ended earlier. Use --ended %d for all, or --search.", display.Count(total-request.Ended, "job"), total)
	}
	return err
}

func newJobStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status ID",
		Short:   "Show how far a job is, where it runs and what it waits for",
		Example: "  bspctl job status $id\n  bspctl job status $id --json | jq .superstep",
		Args:    takes("ID"),
	}
	declareJSON(cmd.Flags())
	return onCluster(cmd, func(c *client.Client, args []string) error { return showStatus(cmd, c, wire.JobID(args[0])) })
}

func showStatus(cmd *cobra.Command, c *client.Client, id wire.JobID) error {
	job, err := c.Status(cmd.Context(), id)
	if err != nil {
		return err
	}
	return show(cmd, job, display.Status(job))
}

func newJobKill() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "kill ID",
		Short:   "End a job, which then publishes nothing",
		Long:    "End a job, which then publishes nothing. If it has failed already and its checkpoint is kept, remove that.",
		Example: "  bspctl job kill $id",
		Args:    takes("ID"),
	}
	declareJSON(cmd.Flags())
	return onCluster(cmd, func(c *client.Client, args []string) error {
		job, err := c.Kill(cmd.Context(), wire.JobID(args[0]))
		if err != nil {
			return err
		}
		if job.State == wire.Killed {
			tell(cmd, "Killed job %s.", job.ID)
		} else {
			tell(cmd, "Job %s had already %s.", job.ID, job.State)
		}
		return show(cmd, job, "")
	})
}

func newJobPriority() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "priority ID LEVEL",
		Short:   "Move a job up or down among those that wait",
		Long:    "Give a job another priority: " + strings.Join(priorityNames(), ", ") + ". No running job is stopped for it.",
		Example: "  bspctl job priority $id high",
		Args:    takes("ID", "LEVEL"),
	}
	declareJSON(cmd.Flags())
	return onCluster(cmd, func(c *client.Client, args []string) error {
		var priority wire.Priority
		if err := priority.UnmarshalText([]byte(args[1])); err != nil {
			return usageError{err}
		}
		job, err := c.SetPriority(cmd.Context(), wire.JobID(args[0]), priority)
		if err != nil {
			return err
		}
		tell(cmd, "Job %s has %s priority.", job.ID, job.Priority)
		return show(cmd, job, "")
	})
}

func newJobHistory() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "history [ID]",
		Short:   "Show a job's events, attempts, counters and times, or list the jobs that have ended",
		Example: "  bspctl job history\n  bspctl job history $id",
		Args:    cobra.MaximumNArgs(1),
	}
	request := declareListing(cmd.Flags())
	return onCluster(cmd, func(c *client.Client, args []string) error {
		if len(args) == 0 {
			return listJobs(cmd, c, *request, true)
		}
		detail, err := c.Detail(cmd.Context(), wire.JobID(args[0]))
		if err != nil {
			return err
		}
		return show(cmd, detail, display.History(detail))
	})
}

func newJobLogs() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "logs ID",
		Short:   "Print what a job's workers printed",
		Long:    "Print what a job's workers printed. Each line begins with its groom and the epoch of its attempt.",
		Example: "  bspctl job logs $id --follow",
		Args:    takes("ID"),
	}
	following := cmd.Flags().BoolP("follow", "f", false, "go on until the job has ended")
	cmd.Flags().Bool("json", false, "print each line as a JSON object")
	return onCluster(cmd, func(c *client.Client, args []string) error {
		missing, err := c.Logs(cmd.Context(), wire.JobID(args[0]), *following, func(piece wire.LogPiece) error {
			_, err := io.WriteString(cmd.OutOrStdout(), display.Log(piece, wantsJSON(cmd)))
			return err
		})
		for _, note := range missing {
			tell(cmd, "Some lines are missing: %s", note)
		}
		return err
	})
}
