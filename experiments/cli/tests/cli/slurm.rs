//! `sweep --slurm`, against a real Slurm of one node on loopback.

use std::process::{Command, Stdio};

use crate::fixture::{Fixture, Server, example};
use crate::resuming::wait_for_a_line;

#[test]
fn without_slurm_the_message_names_the_other_way() {
    Fixture::new().with("PATH", "/nowhere").fail("sweep --slurm", 1, &["sbatch", "--shard"]);
}

/// Stands in for a second cluster. Its jobs run at once, after the commands in the file `meanwhile`.
fn other_cluster() -> Fixture {
    let fixture = Fixture::new();
    fixture.write("meanwhile", "");
    let sbatch = "#!/bin/sh\necho >> submissions; sh meanwhile\nfor word; do case $word in --array=*) tasks=${word#*=};; esac; done\n\
        for task in $(echo $tasks | tr , ' '); do SLURM_ARRAY_TASK_ID=$task sh \"$word\"; done; echo '77;far'";
    fixture.write_script("bin/sbatch", sbatch);
    fixture.write_script("bin/squeue", "#!/bin/sh\necho \"$@\" >> asked; echo 'CLUSTER: far'");
    let path = format!("{}:{}", fixture.path("bin").display(), std::env::var("PATH").unwrap());
    fixture.write(
        "mine.toml",
        "version = 1\n[axes]\nmethod = 'cg'\ngrid = [8, 12]\nseeds = 1\n[protocol]\nframes = 2\n",
    );
    fixture.with("PATH", path)
}

#[test]
fn a_job_on_another_cluster_is_followed_there_and_submitted_once() {
    let fixture = other_cluster();
    let ran =
        fixture.succeed("sweep --slurm --sbatch=--clusters=far --untimed --out run -- mine.toml");
    assert!(
        fixture.text("asked").contains("--jobs=77 --clusters=far")
            && fixture.text("submissions") == "\n"
    );
    assert!(fixture.records("run").len() == 2 && !ran.stderr.contains("Incomplete"));
}

#[test]
fn shards_of_an_experiment_that_was_edited_in_the_queue_are_refused() {
    let fixture = other_cluster();
    fixture.write("meanwhile", "sed -i s/cg/jacobi/ mine.toml");
    fixture.fail(
        "sweep mine.toml --slurm --untimed --out run",
        2,
        &["1-of-2", "another experiment"],
    );
    assert!(fixture.records("run").is_empty());
}

#[test]
#[ignore = "needs Slurm; `cargo xtask test --full` installs it and runs this"]
fn real_slurm_runs_the_shards_and_a_killed_task_is_submitted_again() {
    let (fixture, ports) = (
        Fixture::new().with_program(example("faulty")),
        [Server::free_port(), Server::free_port()],
    );
    let printed = |program: &str, flag: &str| {
        String::from_utf8(Command::new(program).arg(flag).output().unwrap().stdout)
            .unwrap()
            .trim()
            .to_owned()
    };
    let (folder, host, user) = (
        fixture.path("slurm").display().to_string(),
        printed("hostname", "-s"),
        printed("id", "-un"),
    );
    let settings = format!(
        "ClusterName=test\nSlurmctldHost={host}(127.0.0.1)\nSlurmctldPort={}\nSlurmdPort={}\nSlurmUser={user}\nSlurmdUser={user}\n\
         CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\nAuthType=auth/none\nCredType=cred/none\nMpiDefault=none\n\
         ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nSlurmdParameters=config_overrides\nReturnToService=2\nMailProg=/bin/true\n\
         StateSaveLocation={folder}/state\nSlurmdSpoolDir={folder}/spool\nSlurmctldPidFile={folder}/c.pid\nSlurmdPidFile={folder}/d.pid\n\
         NodeName={host} NodeAddr=127.0.0.1 CPUs=1\nPartitionName=all Nodes={host} Default=YES\n",
        ports[0], ports[1]
    );
    fixture.write("slurm/slurm.conf", settings);
    let configuration = fixture.path("slurm/slurm.conf");
    let slurm = |program: &str| {
        let mut command = Command::new(program);
        command.env("SLURM_CONF", &configuration);
        command
    };
    let _daemons = [("/usr/sbin/slurmctld", ports[0]), ("/usr/sbin/slurmd", ports[1])]
        .map(|(daemon, port)| Server::start(slurm(daemon).arg("-D"), port));
    let fixture = fixture.with("SLURM_CONF", &configuration);

    fixture.write("$(touch owned) <b>&\".toml", "version = 1\nbase = 'touch'\n");
    let out = "a 'run' %j;`touch owned`";
    let line = format!(
        "sweep --slurm --force --methods crawls,cg --guesses zero --grids 8,12 --caps 1 --frames 3 --seeds 8 --untimed \
         --scene '$(touch owned) <b>&\".toml' --out \"{out}\" --json"
    );
    let running =
        fixture.command(&line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let shard = format!("{out}/shards/1-of-2/records.jsonl");
    wait_for_a_line(&fixture.path(&shard));
    let task = format!("{}_1", fixture.text(&format!("{out}/job.id")));
    assert!(slurm("scancel").args(["--full", "--signal=KILL", &task]).status().unwrap().success());
    let kept = fixture.text(&shard);

    let output = running.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success()
            && said.contains("the shards 1,2.")
            && said.contains("the shards 1."),
        "{said}"
    );
    assert!(
        kept.lines().count() < 16
            && fixture.text(&shard).starts_with(kept.rsplit_once('\n').unwrap().0)
    );
    assert!(fixture.records(out).iter().map(|record| record["place"].as_u64().unwrap()).eq(0..32));
    assert!(
        fixture.path(&format!("{out}/report.html")).exists() && !fixture.path("owned").exists()
    );
}
