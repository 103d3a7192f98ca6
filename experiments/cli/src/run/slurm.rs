//! Runs the shards of a sweep as a Slurm job array, and merges their records.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use eddylab_lab::plan::Plan;

use super::Journal;
use crate::shell::quote;
use eddylab_formats::console::{self, Progress};
use eddylab_formats::failure::{Failure, Result};
use eddylab_formats::invocation::Invocation;
use eddylab_formats::output::{Folder, OutputKind};
use eddylab_formats::{attachments, records};

const SCRIPT: &str = "job.sh";
/// The file with the queued job's ID, and any cluster after a semicolon, so that a command that is
/// run again waits for that job.
pub(super) const JOB: &str = "job.id";
/// The files that a Slurm run writes beside the records.
pub const FILES: &[&str] = &[SCRIPT, JOB];
const SUBMISSIONS: usize = 3;

fn shard_folder(folder: &Folder, number: usize, count: usize) -> std::path::PathBuf {
    folder.path(&format!("shards/{number}-of-{count}"))
}

/// The names of the files of records that any shards have left in a folder.
pub(super) fn shard_records(folder: &Folder) -> Vec<String> {
    let names = folder.names_in("shards").map(|own| format!("shards/{own}/{}", records::NAME));
    names.filter(|name| folder.path(name).metadata().is_ok_and(|about| about.len() > 0)).collect()
}

/// The batch script, in which each array task runs this same command on its own shard.
fn script(folder: &Folder, count: usize) -> Result<String> {
    let word = |text: OsString| {
        let unusable = |text: OsString| {
            Failure::Input(format!("{}: Slurm needs names in UTF-8", text.display()))
        };
        text.into_string().map(|text| quote(&text)).map_err(unusable)
    };
    let unknown = |cause| Failure::Work(format!("cannot tell where eddylab is running: {cause}"));
    let (here, Invocation { program, arguments, .. }) =
        (std::env::current_dir().map_err(unknown)?, Invocation::current());
    let (flags, operands) =
        arguments.split_at(arguments.iter().position(|own| own == "--").unwrap_or(arguments.len()));
    let line = |words: Vec<OsString>| {
        words.into_iter().map(word).collect::<Result<Vec<_>>>().map(|words| words.join(" "))
    };
    let flags = flags.iter().filter(|flag| *flag != "--force").cloned();
    let (command, operands) =
        (line(program.into_iter().chain(flags).collect())?, line(operands.to_vec())?);
    let (here, shards) = (word(here.into())?, word(folder.path("shards").into())?);
    Ok(format!(
        "#!/bin/sh\ncd {here} || exit\nshard={shards}/\"$SLURM_ARRAY_TASK_ID\"-of-{count}\nmkdir -p -- \"$shard\" || exit\n\
         exec {command} --shard \"$SLURM_ARRAY_TASK_ID/{count}\" --out=\"$shard\" {operands} >> \"$shard/log.txt\" 2>&1\n"
    ))
}

/// Runs a Slurm program, and returns its output or its error message.
fn ask(command: &mut Command) -> Result<Result<String, String>> {
    let name = command.get_program().display().to_string();
    let missing = |cause| {
        Failure::Work(format!(
            "cannot run `{name}` ({cause}): run this on a Slurm login node, or use --shard with another scheduler"
        ))
    };
    let output = command.output().map_err(missing)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    Ok(if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(format!("`{name}` says: {}", text(&output.stderr)))
    })
}

/// Fails if Slurm would not take a job with these options.
pub fn check(options: &[String]) -> Result<()> {
    let mut sbatch = Command::new("sbatch");
    sbatch.args(["--test-only", "--exclusive"]).args(options).arg("--wrap=true");
    ask(&mut sbatch)?.map(drop).map_err(Failure::Work)
}

fn submit(script: &Path, shards: &[usize], options: &[String]) -> Result<String> {
    let array = shards.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
    let mut sbatch = Command::new("sbatch");
    // Another job on the node would disturb the timings.
    sbatch.args([
        "--parsable",
        "--job-name=eddylab",
        "--exclusive",
        "--output=/dev/null",
        &format!("--array={array}"),
    ]);
    let printed =
        ask(sbatch.args(options).arg(std::path::absolute(script).unwrap_or(script.into())))?
            .map_err(Failure::Work)?;
    let job = printed.lines().last().unwrap_or_default();
    console::note(format!(
        "Submitted job {job}, with the shards {array}. If this command is interrupted, run it again to collect them."
    ));
    Ok(job.to_owned())
}

fn wait(job: &str) -> Result<()> {
    let (progress, mut pause) = (Progress::new(None), Duration::from_secs(1));
    let (job, cluster) =
        job.trim().split_once(';').map_or((job.trim(), None), |own| (own.0, Some(own.1)));
    loop {
        let mut squeue = Command::new("squeue");
        squeue.args(["--noheader", "--array", "--format=%T", &format!("--jobs={job}")]);
        // With `--clusters`, squeue prints the cluster's name first, even with `--noheader`.
        let count =
            |tasks: String| tasks.lines().filter(|line| !line.starts_with("CLUSTER:")).count();
        match ask(squeue.args(cluster.map(|name| format!("--clusters={name}"))))?.map(count) {
            Ok(0) => return Ok(()),
            Ok(tasks) => progress.say(format!("job {job}: {tasks} shards left")),
            Err(complaint) if complaint.contains("Invalid job id") => return Ok(()),
            Err(complaint) => {
                return Err(Failure::Work(format!(
                    "{complaint}; run the same command again to collect job {job}"
                )));
            }
        }
        std::thread::sleep(pause);
        pause = pause.mul_f64(1.2).min(Duration::from_secs(30));
    }
}

/// Adds a shard's records to the journal. Fails if they are of another `plan` or build.
fn collect(shard: &Path, plan: &Plan, journal: &mut Journal) -> Result<()> {
    let path = shard.join(records::NAME);
    if !path.metadata().is_ok_and(|about| about.len() > 0) {
        return Ok(());
    } else if let Some(what) = journal.manifest.with_work(&plan.to_json()).difference(shard) {
        let fix = "each job reads the files again when it starts. Remove that shard's folder, and run the same command";
        return Err(Failure::file(&path, format!("it holds the records of {what}; {fix}")));
    }
    records::for_each(&path, &mut |mut record| {
        attachments::attach(&mut record, &path).and_then(|()| journal.add(record))
    })
}

/// Submits the incomplete shards until all are complete, at most [`SUBMISSIONS`] times.
pub fn run(plan: &Plan, journal: &mut Journal, most: usize, options: &[String]) -> Result<()> {
    let (count, folder) = (most.min(plan.comparison_groups().len()), journal.folder().clone());
    let shards: Vec<Plan> = (0..count).map(|index| plan.shard(index, count)).collect();
    folder.write(SCRIPT, script(&folder, count)?.as_bytes())?;
    let places = Vec::from_iter((1..=count).map(|number| shard_folder(&folder, number, count)));
    for place in places.iter().filter(|place| !journal.is_resumed && place.exists()) {
        Folder::open(place, OutputKind::Records, true)?.begin()?;
    }
    let mut job = std::fs::read_to_string(folder.path(JOB)).ok().filter(|_| folder.lists(JOB));
    for submissions in 0.. {
        job.as_deref().map_or(Ok(()), wait)?;
        places.iter().zip(&shards).try_for_each(|(place, plan)| collect(place, plan, journal))?;
        let is_open = |number: &usize| journal.pending(&shards[number - 1], "", 1).cases() > 0;
        let open: Vec<usize> = (1..=count).filter(is_open).collect();
        match open.first() {
            None => break,
            Some(&first) if submissions == SUBMISSIONS => {
                let log = places[first - 1].join("log.txt");
                return Err(Failure::Work(format!(
                    "the shards {open:?} are not complete after {SUBMISSIONS} submissions: see {}. Their records are kept, and the same command resumes",
                    log.display()
                )));
            }
            Some(_) => folder
                .write(JOB, job.insert(submit(&folder.path(SCRIPT), &open, options)?).as_bytes())?,
        }
    }
    Ok(())
}
