//! Several processes on one run. Those that start `mpirun` need the `mpi` feature.

use crate::desk::{Desk, TRAIN_RENDERER, assert_refused};

#[test]
fn one_of_several_processes_that_cannot_reach_the_others_says_so() {
    let desk = Desk::new();
    let problem =
        if cfg!(feature = "mpi") { "MPI does not see" } else { "sceneloom was built without MPI" };
    for variable in ["SLURM_STEP_NUM_TASKS", "PMI_SIZE"] {
        let mut command = desk.command(TRAIN_RENDERER);
        command.env(variable, "2");
        assert_refused(command, &format!("this is one of 2 processes, but {problem}"));
    }
    assert!(!desk.path("runs").exists());
}

#[cfg(all(feature = "mpi", unix))]
mod two_ranks {
    use std::process::Command;

    use super::*;
    use crate::resume::*;

    /// Two ranks, each with its own arguments. Each leaves its process id in `RANK.pid`.
    fn mpirun(desk: &Desk, lines: [&str; 2]) -> Command {
        let mut mpirun = Command::new("mpirun");
        mpirun.args("--allow-run-as-root --oversubscribe --bind-to none --timeout 600".split(' '));
        for (rank, line) in lines.into_iter().enumerate() {
            let own = desk.command(line);
            let script = format!("echo $$ > {rank}.pid; exec \"$0\" \"$@\"");
            mpirun.args((rank > 0).then_some(":")).args(["-n", "1", "sh", "-c", &script]);
            mpirun.arg(own.get_program()).args(own.get_args());
        }
        mpirun.current_dir(desk.path(""));
        mpirun
    }

    /// Whether they succeeded, their results, and their messages.
    fn finish(desk: &Desk, lines: [&str; 2]) -> (bool, String, String) {
        let output = mpirun(desk, lines).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|x| String::from_utf8(x).unwrap());
        (output.status.success(), out, err)
    }

    /// Starts a run, and gives the process id of its second rank once it has saved.
    fn endless(desk: &Desk) -> (Endless, u32) {
        let line = format!("{TRAIN_RENDERER} data {ENDLESSLY} --out run");
        let mut job = Endless::spawn(mpirun(desk, [&line; 2]));
        job.wait_for("step 3,");
        (job, String::from_utf8(desk.read("1.pid")).unwrap().trim().parse().unwrap())
    }

    /// Every checkpoint compares the ranks' weights, and holds Adam's moments of the gradient.
    #[test]
    fn equal_one_process_that_accumulates_and_resume() {
        let desk = with_stripes();
        let start = format!("{TRAIN_RENDERER} data --steps 3 --checkpoint-every 1 --out run");
        for line in [start, format!("{RESUME} --steps 6")] {
            let (succeeded, results, said) = finish(&desk, [&line; 2]);
            assert!(succeeded && results == "run/model.safetensors\n", "{results}{said}");
        }
        desk.run(&format!("{TRAIN_RENDERER} data --accumulate 2 --steps 6 --out whole"));
        assert_same_as_whole(&desk);
        assert_eq!(desk.curve("run", "exchange_ms").len(), 2);
    }

    #[test]
    fn stop_together_when_one_is_told_to_and_one_process_can_go_on() {
        let desk = with_stripes();
        let (mut job, second) = endless(&desk);
        signal("TERM", second);
        job.wait_for("go on with --resume");
        assert!(!job.process.wait().unwrap().success());
        assert_resumes_as_if_never_stopped(&desk, "--accumulate 2");
    }

    #[test]
    fn end_when_one_dies() {
        let desk = with_stripes();
        let (mut job, second) = endless(&desk);
        signal("KILL", second);
        assert_eq!(job.process.wait().unwrap().code(), Some(137));
        assert!(saved_step(&desk) >= 3);
    }

    #[test]
    fn end_when_one_hangs() {
        let desk = with_stripes();
        // Nothing ever writes to this pipe, so the rank that reads it never answers.
        assert!(Command::new("mkfifo").arg(desk.path("stuck.toml")).status().unwrap().success());
        let waits = format!("{TRAIN_RENDERER} data --timeout 1");
        let output = mpirun(&desk, [&waits, "train renderer --recipe stuck.toml"]).output();
        assert_eq!(output.unwrap().status.code(), Some(124));
    }

    #[test]
    fn end_when_one_fails_or_they_differ() {
        let desk = with_stripes();
        desk.run(&format!("{TRAIN_RENDERER} data --steps 1 --out other"));
        let line = format!("{TRAIN_RENDERER} data --steps 2 --out run");
        for (option, problem) in [
            ("--device nothing", "error: rank 1: no adapter matches"),
            ("--accumulate 3", "`accumulate` must be a multiple of the 2 processes"),
            ("--seed 1", "the processes differ in their settings"),
            ("--init other/model.safetensors", "the processes differ in their weights"),
        ] {
            let (succeeded, _, said) = finish(&desk, [&line, &format!("{line} {option}")]);
            assert!(!succeeded && said.contains(problem), "{option}: {said}");
            assert!(!desk.path(LAST).exists());
        }
    }
}
