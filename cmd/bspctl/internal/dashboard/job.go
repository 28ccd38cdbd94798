package dashboard

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep-bsp/lockstep/bsp/client"
	"github.com/lockstep-bsp/lockstep/bsp/wire"
)

type jobView struct {
	wire.JobDetail
	// Timeline is nil until a task has reported a superstep.
	Timeline *timeline
	Grooms   []groomTasks
	// Milestones are the events without the checkpoints, which would crowd them out and are on the timeline.
	Milestones []wire.Event
	Log        logView
}

// groomTasks is one groom's part of a job.
type groomTasks struct {
	Name  string
	Ranks wire.Ranks
	Local int
}

// jobPage spends at most logTime on bringing log up to date.
func jobPage(ctx context.Context, c *client.Client, id wire.JobID, log *Log, logTime time.Duration) (page, error) {
	job, err := c.Detail(ctx, id)
	if err != nil {
		return page{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, logTime)
	defer cancel()
	v := &jobView{JobDetail: job, Timeline: newTimeline(job), Grooms: byGroom(job.Status.Tasks), Log: log.read(ctx, c, id)}
	v.Milestones = slices.DeleteFunc(slices.Clone(job.Events), func(e wire.Event) bool { return e.Kind == wire.EventCheckpoint })
	return page{
		Title: fmt.Sprintf("%s: %s", job.Status.Name, job.Status.State),
		Live:  !job.Status.State.Ended() || v.Log.Behind,
		Job:   v,
	}, nil
}

func byGroom(tasks []wire.TaskStatus) (grooms []groomTasks) {
	for rank, task := range tasks {
		i := slices.IndexFunc(grooms, func(g groomTasks) bool { return g.Name == task.Groom })
		if i < 0 {
			i, grooms = len(grooms), append(grooms, groomTasks{Name: task.Groom})
		}
		grooms[i].Ranks = append(grooms[i].Ranks, rank)
		if task.Local {
			grooms[i].Local++
		}
	}
	return grooms
}
