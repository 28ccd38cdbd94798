package daemon

import (
	"github.com/lockstep-bsp/lockstep/master"
)

// Queue is a [master.Queue] as a file spells it.
type Queue struct {
	Name       string   `toml:"name"`
	Slots      int      `toml:"slots"`
	Submitters []string `toml:"submitters"`
	Admins     []string `toml:"admins"`
}

// Timings are [master.Timings] as a file spells them.
type Timings struct {
	Election       Duration `toml:"election"`
	Lease          Duration `toml:"lease"`
	Forget         Duration `toml:"forget"`
	LinkTimeout    Duration `toml:"link_timeout"`
	Launch         Duration `toml:"launch"`
	Backoff        Duration `toml:"backoff"`
	Patience       Duration `toml:"patience"`
	Shortfall      Duration `toml:"shortfall"`
	Stall          Duration `toml:"stall"`
	FileTimeout    Duration `toml:"file_timeout"`
	Outage         Duration `toml:"outage"`
	Sweep          Duration `toml:"sweep"`
	ArtifactLife   Duration `toml:"artifact_life"`
	ResultLife     Duration `toml:"result_life"`
	CheckpointLife Duration `toml:"checkpoint_life"`
}

func (t Timings) forMaster() master.Timings {
	return master.Timings{
		Election: t.Election.d, Lease: t.Lease.d, Forget: t.Forget.d, LinkTimeout: t.LinkTimeout.d,
		Launch: t.Launch.d, Backoff: t.Backoff.d, Patience: t.Patience.d,
		Shortfall: t.Shortfall.d, Stall: t.Stall.d, FileTimeout: t.FileTimeout.d, Sweep: t.Sweep.d,
		Outage: t.Outage.d, ArtifactLife: t.ArtifactLife.d, ResultLife: t.ResultLife.d, CheckpointLife: t.CheckpointLife.d,
	}
}

// Limits are [master.Limits] as a file spells them.
type Limits struct {
	QueuedJobs  int  `toml:"queued_jobs"`
	Attempts    int  `toml:"attempts"`
	HistoryJobs int  `toml:"history_jobs"`
	HistorySize Size `toml:"history_size"`
	ResultSize  Size `toml:"result_size"`
	LogEntries  int  `toml:"log_entries"`
}

func (l Limits) forMaster() master.Limits {
	return master.Limits{
		QueuedJobs: l.QueuedJobs, Attempts: l.Attempts, HistoryJobs: l.HistoryJobs,
		HistoryBytes: int(l.HistorySize.bytes), ResultBytes: l.ResultSize.bytes, LogEntries: l.LogEntries,
	}
}
