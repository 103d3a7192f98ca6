//! Runs the shards of a sweep as a Slurm job array, and merges their records.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use eddylab_lab::plan::Plan;

use super::{Journal, journal};
use crate::console::{self, Progress};
use crate::failure::{Failure, Result};
use crate::files::output::Folder;
use crate::files::records;
use crate::invocation::Invocation;
use crate::shell::quote;

const SCRIPT: &str = "job.sh";
/// Holds the number of the job in the queue, so that a command that is run again waits for it.
const JOB: &str = "job.id";
const SUBMISSIONS: usize = 3;

fn shard_folder(folder: &Folder, number: usize, count: usize) -> std::path::PathBuf {
    folder.path(&format!("shards/{number}-of-{count}"))
}

/// Removes what the shards of an earlier sweep wrote.
pub fn clear(folder: &Folder) -> Result<()> {
    let shards = std::fs::read_dir(folder.path("shards")).into_iter().flatten().flatten();
    let files = shards
        .flat_map(|shard| [records::NAME, journal::MANIFEST].map(|name| shard.path().join(name)));
    let mut files = files.chain([folder.path(JOB)]).filter(|path| path.exists());
    files.try_for_each(|path| {
        std::fs::remove_file(&path).map_err(|cause| Failure::writing(&path, cause))
    })
}

/// Each task runs this same command on its own shard.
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
    let command = program
        .into_iter()
        .chain(arguments.into_iter().filter(|argument| argument != "--force"))
        .map(word)
        .collect::<Result<Vec<_>>>()?
        .join(" ");
    let (here, shards) = (word(here.into())?, word(folder.path("shards").into())?);
    Ok(format!(
        "#!/bin/sh\ncd {here} || exit\nshard={shards}/\"$SLURM_ARRAY_TASK_ID\"-of-{count}\nmkdir -p -- \"$shard\" || exit\n\
         exec {command} --shard \"$SLURM_ARRAY_TASK_ID/{count}\" --out=\"$shard\" >> \"$shard/log.txt\" 2>&1\n"
    ))
}

/// What one of Slurm's programs prints, or its complaint.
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
    let job = printed.lines().last().and_then(|line| line.split(';').next()).unwrap_or_default();
    console::note(format!(
        "Submitted job {job}, with the shards {array}. If this command is interrupted, run it again to collect them."
    ));
    Ok(job.to_owned())
}

fn wait(job: &str) -> Result<()> {
    let (progress, mut pause) = (Progress::new(None), Duration::from_secs(1));
    loop {
        match ask(Command::new("squeue").args([
            "--noheader",
            "--array",
            "--format=%T",
            &format!("--jobs={job}"),
        ]))? {
            Ok(tasks) if tasks.is_empty() => return Ok(()),
            Ok(tasks) => progress.say(format!("job {job}: {} shards left", tasks.lines().count())),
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

/// Submits the shards that are not complete, until all are or they have had their chances.
pub fn run(plan: &Plan, journal: &mut Journal, most: usize, options: &[String]) -> Result<()> {
    let (count, folder) = (most.min(plan.contests().len()), journal.folder().clone());
    let shards: Vec<Plan> = (0..count).map(|index| plan.shard(index, count)).collect();
    folder.write(SCRIPT, script(&folder, count)?.as_bytes())?;
    let mut job = std::fs::read_to_string(folder.path(JOB)).ok();
    for submissions in 0.. {
        job.as_deref().map_or(Ok(()), wait)?;
        for path in (1..=count)
            .map(|number| shard_folder(&folder, number, count).join(records::NAME))
            .filter(|path| path.exists())
        {
            records::for_each(&path, &mut |record| journal.add(record))?;
        }
        let is_open = |number: &usize| journal.pending(&shards[number - 1], "", 1).cases() > 0;
        let open: Vec<usize> = (1..=count).filter(is_open).collect();
        match open.first() {
            None => break,
            Some(&first) if submissions == SUBMISSIONS => {
                let log = shard_folder(&folder, first, count).join("log.txt");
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
