//! Input past a limit of docs/limits.md is refused, and input below it is read, under a cap on memory and CPU time.

use std::process::{Command, Output};

use crate::support::{Job, json};

const HEAD: &str = "#!/bin/bash\nexport UCX_TLS=rc\n";
const LAUNCH: &str = "mpirun --mca pml ucx ./wrf.exe\n";
const ERROR: &str =
    "[cn1:7:0] ib_mlx5_log.c:179  Transport retry count exceeded on mlx5_0:1/IB (synd 0x15 vend 0x81)\n";

/// The cap on time only stops a run that would not end: an unoptimised build needs a few seconds at most.
fn capped(mebibytes: usize, name: &str, text: &str) -> Output {
    let job = Job::new(&[(name, text)]);
    let line = format!("ulimit -d {}; ulimit -t 60; exec \"$0\" check \"$1\" --no-host --format json", mebibytes << 10);
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &line, env!("CARGO_BIN_EXE_mpi-doctor"), name]).current_dir(job.path()).env_clear();
    shell.output().unwrap()
}

#[track_caller]
fn is_refused(name: &str, text: &str, reason: &str) {
    let output = capped(512, name, text);
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains(reason), "{}: {said}", output.status);
}

/// `line` many times, with a number for each `@`.
fn numbered(line: &str, count: usize) -> String {
    (0..count).map(|number| line.replace('@', &number.to_string())).collect()
}

#[test]
fn a_script_that_is_too_long() {
    let padding = "# nothing\n".repeat(110_000);
    is_refused("job.sh", &format!("{HEAD}{padding}{LAUNCH}"), "at most 1 MiB");
    is_refused("job.csh", &format!("#!/bin/csh\n{padding}{LAUNCH}"), "at most 1 MiB");
}

#[test]
fn nesting_that_is_too_deep() {
    is_refused("job.sh", &format!("{HEAD}{}{LAUNCH}{}", "if a; then\n".repeat(5000), "fi\n".repeat(5000)), "deep");
    is_refused("job.csh", &format!("#!/bin/csh\n{}{LAUNCH}", "if ($a) then\n".repeat(5000)), "deep");
}

#[test]
fn a_script_that_would_overwhelm_its_parser() {
    is_refused("job.sh", &format!("{HEAD}{}", "a | ".repeat(100_000)), "more than 2000 pipes");
    is_refused("job.sh", &format!("{HEAD}{}", "cat <<A ".repeat(40_000)), "never closed");
}

#[test]
fn a_script_that_takes_too_many_steps() {
    let doubled = format!("A=x\n{}", "A=\"$A $A\"\n".repeat(13));
    for body in [
        "f() { f; f; f; f; f; f; f; f; }\nf\n".to_owned(),
        "source job.sh\n".repeat(100),
        format!("{doubled}{}", numbered("B@=$A\n", 5000)),
        numbered("V@=1\n", 5000) + &"(true)\n".repeat(5000),
    ] {
        is_refused("job.sh", &format!("{HEAD}{body}{LAUNCH}"), "steps");
    }
}

#[test]
fn too_many_launch_lines_or_settings() {
    is_refused("job.sh", &format!("{HEAD}{}", LAUNCH.repeat(5001)), "more than 5000 launch lines");
    is_refused("mca-params.conf", &numbered("btl_a@ = 1\n", 5001), "more than 5000 MPI settings");
}

#[test]
fn a_value_that_doubles_itself_is_only_unknown() {
    let report = json(&capped(128, "job.sh", &format!("{HEAD}A=x\n{}{LAUNCH}", "A=$A$A\n".repeat(100))));
    assert_eq!(report["subjects"][0]["pinned_to_ib"], "launch");
}

#[test]
fn a_log_needs_little_memory_whatever_its_lines() {
    let all_errors = numbered(&ERROR.replace("cn1", "cn@"), 20_000);
    for body in [all_errors, "x\0".repeat(33 << 20), "\n".repeat(2 << 20)] {
        let report = json(&capped(64, "wrf.log", &format!("{body}{ERROR}")));
        assert_eq!(report["subjects"][0]["cause"], "node-or-link");
    }
}
