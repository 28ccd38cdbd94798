package faults

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-bsp/lockstep/cmd/internal/bspctltest"
)

// cases lists the faults that Lockstep is designed for, each with the tests, in any package, that show what it does then.
var cases = map[string][]string{
	"A submit gets no reply": {
		"TestRepeatedSubmitReturnsTheSameJob", "TestSubmitRepeatsOneRequest",
	},
	"The leader dies before a job is launched": {
		"TestNextLeaderCarriesOnAndLeavesNoFileBehind", "TestJobKilledDuringInitTasksNeverLaunches",
	},
	"The leader dies or freezes while tasks wait at a barrier": {
		"TestLeaderThatDiesInABarrierRollsNothingBack", "TestASlowHandlerIsAwaitedButAFrozenServerIsNot",
	},
	"No groom has reported to a new leader yet": {
		"TestLostQuorumPausesJobsAndGroomsGetAFreshLease",
	},
	"An old leader still gives orders": {
		"TestADeposedLeadersDirectivesAreRefused", "TestDirectivesCarryARisingTermAndAStaleLeaderGivesNone",
	},
	"A majority of the masters is down for a while": {
		"TestLostQuorumPausesJobsAndGroomsGetAFreshLease", "TestWaitSaysWhyItPauses", "TestTheSlowestTaskSetsThePaceAndAnOutageDoesNot",
	},
	"The whole cluster restarts": {
		"TestRestartOfEveryProcessKeepsQueuedJobsAndResumesRunningOnes", "TestGroomsThatFailedTogetherCostOneAttempt",
	},
	"A groom or a worker dies": {
		"TestLostGroomRollsItsJobBackAndIsFencedWhenItReturns", "TestADeadWorkerIsExplained", "TestAKillInAnyStageResumesInThatStage",
		"TestRandomFaults",
	},
	"A dead groom leaves workers behind": {
		"TestAKilledGroomTakesAlongAWorkerThatIsPrintingAndItsChildren", "TestWorkersExitWhenTheirGroomIsKilled",
	},
	"A groom is back before its lease runs out": {
		"TestGroomThatRestartsWithinItsLeaseLosesItsTasks",
	},
	"A worker of an old attempt wakes up": {
		"TestAWorkerOfAnotherEpochIsNotLinked", "TestLostGroomRollsItsJobBackAndIsFencedWhenItReturns",
		"TestAPartitionFencesTheOldLeaderAndItsWorker",
	},
	"An order to launch is lost, or comes twice": {
		"TestLostLaunchIsRepeated", "TestAWorkerRunsOnceWithOnlyTheVariablesItAskedFor", "TestLaunchHasADeadline",
	},
	"Two workers cannot reach each other": {
		"TestASilentPeerFailsTheRoundButABusyOneDoesNot", "TestBrokenLinkIsPlacedDifferently",
		"TestGroomsThatCannotReachEachOtherAreNotUsedTogether",
	},
	"A groom runs a job that the leader does not know": {
		"TestStrayAttemptsAreStopped", "TestAStoppedWorkerEndsWithItsChildrenAndFiles",
	},
	"A groom runs a job that initTasks has not finished": {
		"TestStrayAttemptsAreStopped",
	},
	"A groom reports its workers to a restarted master": {
		"TestRestartedMasterAdoptsOnlyAnExactMatch",
	},
	"Tasks disagree on a barrier or a collective": {
		"TestMistakesFailTheJobWithTheirCause", "TestATaskThatLeftItsLoopAloneIsNamedAtTheCheckpoint",
	},
	"A task never gets to the barrier": {
		"TestStatusShowsWhoIsAwaited", "TestTheTrueCauseIsNamed", "TestTheSuperstepTimeoutNamesTheTaskAndShowsItsStack",
	},
	"All tasks send more than the sockets hold": {
		"TestMessagesComeByRankThenInOrderAndLastOneSuperstep", "TestMessagesPastTheMemoryLimitFailTheJob",
	},
	"Every task votes to halt, but one has sent a message": {
		"TestTheJobGoesOnWhileMessagesAreInFlight",
	},
	"A checkpoint is cut short": {
		"TestCheckpointCountsOnlyOnceCommitted", "TestACheckpointThatTheStoreCannotTakeIsSkipped",
	},
	"A checkpoint is damaged or missing": {
		"TestACorruptCheckpointIsNamedAndTheOlderOneServes", "TestCorruptCheckpointGivesWayToTheOlderAndThenToTheInput",
	},
	"The leader dies, or the job is killed, during publishing": {
		"TestNextLeaderFinishesAfterACrashAtAnyStep", "TestDeposedLeaderWakesAtAnyStep", "TestKillComesTooLateOnceAWinnerIsLogged",
	},
	"Supersteps run twice": {
		"TestCrashingAtEverySuperstepChangesNothing",
	},
	"A disk is full or stalls": {
		"TestAFailedWriteOfOutputIsReported", "TestFailedOrStalledLogIsFatalAndDoesNotHoldUpClose", "TestPublishingThatHangsFailsTheJob",
	},
	"A program fails every time": {
		"TestProgramThatAlwaysPanicsHasBoundedAttempts", "TestFatalFailureIsNotRetried", "TestJudge",
	},
	"An input file changes while the job runs": {
		"TestAnInputThatChangedOrVanishedIsNamedAndNotRetried",
	},
	"Two jobs do not fit together": {
		"TestLargeJobsRunInTurnAndARecoveringOneKeepsItsPlace",
	},
	"A job names the output of another that has not ended": {
		"TestSecondJobForOneOutputIsRefused", "TestSecondJobForOneOutputIsRefusedThroughALink",
	},
	"The client is interrupted": {
		"TestInterruptedClientLeavesAClusterJobRunning", "TestInterruptedEmbeddedJobLeavesNothing",
	},
	"The store or the output's folder is away or full": {
		"TestACheckpointThatTheStoreCannotTakeIsSkipped", "TestAnOutageCostsNoAttemptAndNoCheckpoint",
		"TestAnOutageThatNeverEndsFailsTheJob", "TestFolderThatVanishedIsNeverMadeAgain", "TestAJobWaitsOutTheStoreAndTheInput",
	},
	"An input is away during a recovery": {
		"TestAnInputThatIsAwayDuringARecoveryIsWaitedFor", "TestAJobWaitsOutTheStoreAndTheInput",
	},
	"Another file of the same size and time takes an input's place": {
		"TestAnInputOfTheSameSizeAndTimeIsKnownByItsContent", "TestTasksOfOneAttemptNeverReadDifferentFiles",
		"TestAnInputReplacedByOneOfTheSameSizeAndTimeFailsTheJob",
	},
	"A program did not declare some of its state": {
		"TestARecoveryNoticesStateThatWasNotDeclared", "TestARecoveryNoticesAScriptsUndeclaredState",
		"TestAProgramThatDoesNotRepeatItselfStartsAgainAndSaysWhy",
	},
	"One datanode or one namenode is down or frozen": {
		"TestReadsAndWritesOutliveAnyOneNode", "TestJobOnHDFSOutlivesADatanodeAndANamenode",
	},
	"A groom is lost for good, and the tasks outnumber the slots": {
		"TestAJobGoesOnDownToOneGroomAndSpreadsOutAgain", "TestJobsThatLoseAGroomTogetherShareWhatIsLeft",
	},
	"A groom is drained or told to stop": {
		"TestEveryGroomIsReplacedAndNoFinishedSuperstepIsRepeated", "TestSuspendAndDrainStopABuiltInWhereItIs",
	},
	"A checkpoint is of another layout or state": {
		"TestACheckpointOfAnotherLayoutIsNeverRead", "TestACheckpointOfAnotherGraphIsNeverRead", "TestARevisionStandsForOneKindOfState",
	},
	"Workers outgrow their groom's memory, or the kernel refuses one more": {
		"TestAGroomsMemoryHoldsAllItsWorkersButNotTheirMappedFiles", "TestUnderALimitOnDataAGraphSpillsAndAGreedyProgramEndsInOneLine",
	},
	"The scratch disk is full": {
		"TestAFullScratchDiskIsAClearErrorAndLeavesNothing",
	},
	"A file changes while it is mapped": {
		"TestAMappedInputThatChangesFailsTheJob",
	},
}

func TestEveryCaseHasItsTests(t *testing.T) {
	found, declaration := map[string]bool{}, regexp.MustCompile(`(?m)^func (Test\w+)\(`)
	err := filepath.WalkDir(bspctltest.Root(t), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			found[string(match[1])] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for fault, tests := range cases {
		for _, name := range tests {
			if !found[name] {
				t.Errorf("%s: there is no %s", fault, name)
			}
		}
	}
}
