//! `phone`, against a stand-in for adb, an sshd on loopback, and the real ARM probe under qemu.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::fixture::{Fixture, PROGRAM, Server, signal, wait_until};

/// A serial that a shell would run.
const SERIAL: &str = "a b;$(touch owned)'";
const NATIVE: &str = "phone --cool-down 0 --probe \"my 'probe'\"";
const BUDGET: &str = "--only budget --grids 8,16 --trial";

fn arm_probe() -> String {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/probes/eddylab-probe-linux");
    assert!(path.exists(), "run `cargo xtask cross` first");
    shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned()
}

/// A fixture with a phone on it. The phone has a little and a big core, which are one core of this
/// machine, and a third kind that cannot be pinned.
fn fixture() -> Fixture {
    let fixture = Fixture::new();
    let allowed = fs::read_to_string("/proc/self/status").unwrap();
    let cpu: String = allowed
        .split("Cpus_allowed_list:\t")
        .nth(1)
        .unwrap()
        .chars()
        .take_while(char::is_ascii_digit)
        .collect();
    for (policy, cpus, khz) in
        [(0, &*cpu, "1800000"), (1, "1000 1001", "2300000"), (2, &*cpu, "2800000")]
    {
        fixture.write(
            &format!("root/sys/devices/system/cpu/cpufreq/policy{policy}/related_cpus"),
            cpus,
        );
        fixture.write(
            &format!("root/sys/devices/system/cpu/cpufreq/policy{policy}/cpuinfo_max_freq"),
            khz,
        );
    }
    fixture.write("root/sys/class/thermal/thermal_zone0/temp", "41500\n");
    fixture.write_script("bin/adb", include_str!("adb.sh"));
    fixture.write_script("my 'probe'", &format!("#!/bin/sh\nexec '{PROGRAM}' probe \"$@\"\n"));
    fs::create_dir(fixture.path("phone")).unwrap();
    let (path, root) = (
        format!("{}:{}", fixture.path("bin").display(), std::env::var("PATH").unwrap()),
        fixture.path("root"),
    );
    fixture
        .with("PATH", path)
        .with("EDDYLAB_SYSTEM_ROOT", root)
        .with("DEVICES", format!("{SERIAL}\\tdevice"))
        .with("ANDROID_SERIAL", "")
}

#[track_caller]
fn assert_clean(fixture: &Fixture) {
    assert!(
        fs::read_dir(fixture.path("phone")).unwrap().next().is_none()
            && !fixture.path("owned").exists()
    );
    assert!(fixture.text("serials").lines().all(|serial| serial == SERIAL));
}

#[test]
fn each_fault_of_the_connection_says_what_to_do() {
    fixture().with("PATH", "/nowhere").fail("phone", 1, &["adb", "platform tools"]);
    fixture().with("DEVICES", "").fail("phone", 1, &["no phone", "USB debugging"]);
    fixture().with("DEVICES", "A\\tunauthorized").fail("phone", 1, &["not authorised", "unlock"]);
    fixture().with("DEVICES", "A\\toffline").fail("phone", 1, &["offline", "reconnect"]);
    let two = fixture().with("DEVICES", "A\\tdevice\\nB\\tdevice");
    two.fail("phone", 2, &["A, B", "--serial"]);
    two.fail("phone --serial C", 2, &["no device `C`", "A, B"]);
    two.fail("phone --serial B --probe gone", 2, &["gone", "cannot read"]);
    two.fail("phone --via ssh:-oProxyCommand=x", 2, &["ssh:HOST"]);
    let old = fixture().with("ABI", "armeabi-v7a");
    old.write("arm", [&b"\x7fELF"[..], &[0; 14], &[183, 0]].concat());
    old.fail("phone --probe arm", 1, &["aarch64", "armeabi-v7a", "64-bit"]);
    assert!(!old.path("runs").exists());
    fixture().fail(&format!("{NATIVE} --cores bigg"), 2, &["did you mean `big`"]);
    fixture().fail(&format!("{NATIVE} --cores mid"), 1, &["refuses to pin", "mid"]);
}

#[test]
fn a_pulled_cable_keeps_what_was_measured_and_each_core_gets_its_budget() {
    let (fixture, line) = (
        fixture().with("PULL", "3").with("__EGL_VENDOR_LIBRARY_FILENAMES", "/nowhere"),
        format!("{NATIVE} {BUDGET} --out run --json"),
    );
    let ran = fixture.fail(&line, 1, &["cable", "same command resumes"]);
    assert!(
        ["refuses to pin", "mid", "frequency cannot be read"]
            .iter()
            .all(|words| ran.stderr.contains(words)),
        "{}",
        ran.stderr
    );
    let kept = fixture.text("run/records.jsonl");
    assert_eq!(kept.lines().count(), 3);

    fs::remove_file(fixture.path("pulled")).unwrap();
    let fixture = fixture.with("PULL", "99");
    let printed = fixture.succeed(&line).json();
    assert!(
        fixture.text("run/records.jsonl").starts_with(&kept)
            && fixture.records("run").len() == 2 * 4 + 2
    );
    assert_clean(&fixture);
    for (report, core) in printed["reports"].as_array().unwrap().iter().zip(["little", "big"]) {
        assert_eq!(
            (&report["core"]["name"], report["budget"].as_array().unwrap().len()),
            (&core.into(), 4)
        );
        let page = fixture.text(&format!("run/machines/{core}/report.html"));
        assert!(
            ["Stand-in &lt;1&gt;", "41.5", "Upload and draw are not counted", "EGL"]
                .iter()
                .all(|words| page.contains(words))
        );
    }
    let conditions = &fixture.records("run")[0]["conditions"];
    assert_eq!(
        (conditions["pinned"].as_array().unwrap().len(), &conditions["readings"][0]["khz"]),
        (1, &Value::Null)
    );
}

#[test]
fn a_run_that_is_killed_leaves_the_photo_neither_here_nor_on_the_phone() {
    let fixture = fixture();
    image::RgbImage::new(32, 32).save(fixture.path("photo.png")).unwrap();
    fs::create_dir(fixture.path("temporary")).unwrap();
    let temporary = fixture.path("temporary");
    let fixture = fixture.with("TMPDIR", temporary);
    let line = format!(
        "{NATIVE} --cores big --only budget --grids 8,12,16,20,24,28 --image photo.png --out run"
    );
    let mut running =
        fixture.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    crate::resuming::wait_for_a_line(&fixture.path("run/records.jsonl"));
    signal("STOP", &running);
    let files = ["phone", "run", "temporary"].map(|folder| fixture.files(folder));
    signal("KILL", &running);
    running.wait().unwrap();
    assert!(
        files
            .iter()
            .flatten()
            .all(|(_, bytes)| !String::from_utf8_lossy(bytes).contains("\"base64\""))
    );
    wait_until("the phone was cleared", || {
        fs::read_dir(fixture.path("phone")).unwrap().next().is_none()
    });
}

#[test]
fn a_sustained_run_keeps_its_rate_pinned_or_not() {
    let fixture = fixture();
    for (flag, pinned) in [("--cores big", 1), ("--unpinned", 0)] {
        let printed = fixture
            .succeed(&format!(
                "{NATIVE} {flag} --sustained 0.5s --rate 60 --grids 8 --out run --force --json"
            ))
            .json();
        let (record, row) = (&fixture.records("run")[0], &printed["sustained"][0]);
        let ticks: Vec<u64> = record["live"]["ticks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tick| tick.as_u64().unwrap())
            .collect();
        let gaps = ticks.windows(2).filter(|pair| pair[1] > pair[0] + 1).count() as u64;
        assert!(
            ticks.is_sorted()
                && ticks[ticks.len() - 1] < 30
                && (gaps..=gaps + 1).contains(&row["missed"].as_u64().unwrap())
        );
        assert_eq!(record["conditions"]["pinned"].as_array().unwrap().len(), pinned);
        assert!(
            fixture.path("run/figures/sustained-time.svg").exists()
                && fixture.path("run/figures/sustained-temperature.svg").exists()
        );
    }
}

#[test]
fn tune_answers_for_each_core() {
    let printed = fixture().succeed(&format!("{NATIVE} tune --budget 1s --grid 8 --frames 2 --methods mgpcg --guesses previous --json")).json();
    let winners = printed["reports"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|report| report["tuning"]["winner"]["cap"].is_u64());
    assert_eq!(winners.count(), 2);
}

#[test]
#[ignore = "needs Mesa; `cargo xtask test` installs it and runs this"]
fn the_render_pass_says_which_clock_it_used_and_that_it_was_software() {
    for hidden in ["", "-GL_EXT_disjoint_timer_query"] {
        let fixture = Fixture::new()
            .with("LIBGL_ALWAYS_SOFTWARE", "1")
            .with("MESA_EXTENSION_OVERRIDE", hidden);
        let printed = fixture.succeed(&format!("phone --via local --unpinned {BUDGET} --out run"));
        assert!(
            printed.stdout.contains("a readback") && printed.stdout.contains("software-rendered"),
            "{}",
            printed.stdout
        );
        assert!(
            fixture.text("run/figures/budget-by-stage.svg").contains("not a GPU")
                || printed.stdout.contains("Emulated")
        );
        let forced =
            fixture.succeed(&format!("phone --via local --unpinned {BUDGET} --gpu-clock queries"));
        let expected = if hidden.is_empty() {
            "timed by timer queries"
        } else {
            "has no working timer queries"
        };
        assert!(forced.stdout.contains(expected), "{}", forced.stdout);
    }
}

/// The numbers in a value that are not times, in order.
fn figures(value: &Value, out: &mut Vec<f64>) {
    const KEPT: [&str; 9] = [
        "run",
        "motion",
        "frames",
        "moments",
        "iterations",
        "divergence",
        "angular_momentum",
        "kinetic_energy",
        "elastic_energy",
    ];
    match value {
        Value::Object(fields) => {
            KEPT.iter().filter_map(|key| fields.get(*key)).for_each(|own| figures(own, out))
        }
        Value::Array(items) => items.iter().for_each(|own| figures(own, out)),
        other => out.extend(other.as_f64()),
    }
}

#[test]
#[ignore = "needs the ARM probe and qemu; `cargo xtask test` builds it and runs this"]
fn the_arm_probe_conforms_and_agrees_with_this_machine_to_rounding() {
    let (fixture, probe) = (Fixture::new(), arm_probe());
    let checked = Command::new("qemu-aarch64")
        .args(shlex::split(&probe).unwrap())
        .arg("--check")
        .output()
        .unwrap();
    assert!(
        checked.status.success()
            && String::from_utf8_lossy(&checked.stdout).contains("mgpcg: solved"),
        "{checked:?}"
    );
    for (precision, rounding) in [("f64", 1e-6), ("f32", 2e-3)] {
        fixture.write(
            "both.toml",
            format!(
                "version = 1\n[axes]\nprecision = '{precision}'\nseeds = 1\n[protocol]\nframes = 3\nimplementation = []\n\
                 [[variant]]\nmethod = ['jacobi', 'gauss-seidel', 'red-black', 'sor', 'cg', 'pcg', 'multigrid', 'mgpcg']\n\
                 scene = ['smoke', 'paddle']\ngrid = ['37x20', '9x10x11']\ncap = 1\n\
                 [[variant]]\ntransfer = ['flip', 'apic', 'mls:spline=quadratic']\nmeasure = 'motion'\nscene = 'collide'\ngrid = [16, '8x8x8']\n"
            ),
        );
        fixture.succeed("sweep both.toml --out here --force");
        fixture.succeed(&format!(
            "phone --via qemu --probe {probe} sweep both.toml --out arm --force"
        ));
        let (here, arm) = (fixture.records("here"), fixture.records("arm"));
        assert_eq!((here.len(), arm.len()), (38, 38));
        for (here, arm) in here.iter().zip(&arm) {
            assert_eq!(
                (&arm["provenance"]["simd"], &arm["provenance"]["emulated"]),
                (&"neon".into(), &true.into())
            );
            let (mut expected, mut found) = (Vec::new(), Vec::new());
            figures(here, &mut expected);
            figures(arm, &mut found);
            // The figures of a solid share one scale, and some of them are sums that cancel.
            let floor = if here["motion"].is_null() {
                0.0
            } else {
                expected.iter().fold(0.0, |most: f64, own| most.max(own.abs()))
            };
            let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= rounding * a.abs().max(floor);
            assert!(
                expected.len() >= 6
                    && expected.len() == found.len()
                    && expected.iter().zip(&found).all(is_close),
                "{here}\n{arm}"
            );
        }
    }
}

#[test]
#[ignore = "needs the ARM probe and qemu; `cargo xtask test` builds it and runs this"]
fn a_phone_gives_the_whole_report_for_each_core() {
    let fixture = fixture().with("EMULATOR", "env EDDYLAB_EMULATED=1 qemu-aarch64");
    let printed = fixture
        .succeed(&format!(
            "phone --probe {} --trial --cool-down 0 --grids 32 --out run --json",
            arm_probe()
        ))
        .json();
    assert_clean(&fixture);
    assert_eq!(printed["reports"].as_array().unwrap().len(), 2);
    for core in ["little", "big"] {
        let (page, claims) = (
            fixture.text(&format!("run/machines/{core}/report.html")),
            fixture.text(&format!("run/machines/{core}/claims.json")),
        );
        assert!(
            ["Emulated", "neon", "The frame budget", "Angular momentum", "static probe"]
                .iter()
                .all(|words| page.contains(words))
        );
        assert!(
            page.matches("<figure").count() == 22
                && claims.contains(&format!("\"name\": \"{core}\""))
        );
    }
}

#[test]
#[ignore = "needs sshd, the ARM probe and qemu; `cargo xtask test` installs them and runs this"]
fn a_board_is_reached_through_ssh() {
    let (fixture, port) = (Fixture::new(), Server::free_port());
    for key in ["host", "user"] {
        assert!(
            Command::new("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(fixture.path(key))
                .status()
                .unwrap()
                .success()
        );
    }
    let folder = fixture.path("").display().to_string();
    let settings = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {folder}host\nAuthorizedKeysFile {folder}user.pub\nPidFile none\n\
         StrictModes no\nUsePAM no\nPasswordAuthentication no\n"
    );
    fixture.write("sshd_config", settings);
    let ssh = format!(
        "ssh -F none -i {folder}user -p {port} -o BatchMode=yes -o LogLevel=error -o StrictHostKeyChecking=no -o UserKnownHostsFile={folder}known"
    );
    let fixture = fixture.with("EDDYLAB_SSH", ssh);
    let phone =
        format!("phone --via ssh:127.0.0.1 --cool-down 0 {BUDGET} --out run --json --probe");
    fixture.fail(&format!("{phone} gone"), 1, &["no connection to 127.0.0.1"]);

    // As root, sshd needs this folder, which its service would make.
    let _ = fs::create_dir("/run/sshd");
    let _sshd = Server::start(
        Command::new("/usr/sbin/sshd")
            .arg("-D")
            .arg("-f")
            .arg(fixture.path("sshd_config"))
            .stdin(Stdio::null()),
        port,
    );
    if cfg!(not(target_arch = "aarch64")) {
        fixture.fail(&format!("{phone} {}", arm_probe()), 1, &["built for aarch64"]);
    }
    fixture.write_script(
        "a b;c",
        &format!("#!/bin/sh\nEDDYLAB_EMULATED=1 exec qemu-aarch64 {} \"$@\"\n", arm_probe()),
    );
    fixture.succeed(&format!("{phone} 'a b;c'"));
    let made = &fixture.records("run")[0]["provenance"];
    assert!(
        made["simd"] == "neon"
            && !Path::new(&format!("/tmp/eddylab-{}", made["machine"].as_str().unwrap())).exists()
    );
}
