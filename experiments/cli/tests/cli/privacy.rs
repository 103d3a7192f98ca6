//! A run is safe to share: marked names and pixels in the inputs turn up in no output but the pictures.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::fixture::Fixture;

const MARK: &str = "MARKED";
const COLOUR: [u8; 3] = [13, 217, 101];

/// The names of the files that hold the mark, or the colour in any form that eddylab writes.
fn leaks(fixture: &Fixture, folder: &str) -> Vec<String> {
    let marks = [
        MARK.to_owned(),
        BASE64_STANDARD.encode(COLOUR.repeat(4)),
        "13,217,101".to_owned(),
        "data:image/png".to_owned(),
    ];
    let leaks = |(name, bytes): &(String, Vec<u8>)| {
        let text = String::from_utf8_lossy(bytes);
        let is_picture = [".png", ".svg", ".pdf"].iter().any(|end| name.ends_with(end));
        marks[..if is_picture { 1 } else { marks.len() }].iter().any(|mark| text.contains(mark))
    };
    fixture.files(folder).into_iter().filter(leaks).map(|own| own.0).collect()
}

fn fixture() -> Fixture {
    let fixture = Fixture::new();
    fixture.write("MARKED/smoke.toml", "version = 1\nbase = 'dissolve'\nimage = 'MARKED.png'\n");
    fixture.write("MARKED/other/smoke.toml", "version = 1\nbase = 'touch'\n");
    image::RgbImage::from_pixel(16, 16, image::Rgb(COLOUR))
        .save(fixture.path("MARKED/MARKED.png"))
        .unwrap();
    let stills = "version = 1\n[axes]\nmethod = 'cg'\nscene = 'smoke.toml'\ngrid = 8\nseeds = 1\ncap = 2\n\
        [[variant]]\nmeasure = 'still'\nframes = 0\n[[variant]]\nmeasure = 'pressure'\n";
    fixture.write("MARKED/stills.toml", stills);
    let home = fixture.path("MARKED");
    fixture.with("HOME", home)
}

#[test]
fn the_photo_is_only_in_picture_files_and_the_report_says_that_it_shows_it() {
    let fixture = fixture();
    for (line, out) in [("sweep", "here"), ("phone --via local --unpinned sweep", "probed")] {
        fixture.succeed(&format!("{line} MARKED/stills.toml --out {out}"));
        assert_eq!(leaks(&fixture, out), [""; 0]);
        assert!(fixture.records(out)[1]["pressure"]["values"].is_null());
        let still =
            image::open(fixture.path(&format!("{out}/pictures/0.png"))).unwrap().into_rgb8();
        assert_eq!(still.get_pixel(3, 3).0, COLOUR);
    }
    fixture.succeed("report here --out again");
    assert!(
        fixture.text("again/report.html").contains("shows your own photo")
            && leaks(&fixture, "again").is_empty()
    );
    for name in ["picture-smoke-toml.png", "truncated-pressures.png"] {
        assert!(
            fixture.read(&format!("again/figures/{name}"))
                == fixture.read(&format!("here/figures/{name}"))
        );
    }

    fixture.write("alone.jsonl", fixture.read("here/records.jsonl"));
    assert!(fixture.succeed("report alone.jsonl").stdout.contains("are left out"));
}

#[test]
fn no_folder_and_nothing_that_a_solver_writes_beside_the_protocol_is_recorded() {
    let fixture = fixture();
    let home = fixture.path("MARKED").display().to_string();
    fixture.write(
        "MARKED/crashes.sh",
        "echo \"eddylab-solver 1 mine at $0\"; read request; echo key MARKED >&2; exit 3",
    );
    fixture.write("MARKED/chatters.sh", "echo licensed to MARKED");
    fixture.write(
        "MARKED/errs.sh",
        "echo eddylab-solver 1; echo \"error cannot read '$0'\"; cat >/dev/null",
    );
    let solvers = ["crashes", "chatters", "errs"]
        .map(|name| format!("--outside '{name}=sh {home}/{name}.sh MARKED'"))
        .join(" ");
    let ran = fixture.succeed(&format!(
        "sweep --methods cg,crashes,chatters,errs,absent --outside absent={home}/absent {solvers} --guesses zero \
         --scenes {home}/smoke.toml,{home}/other/smoke.toml --grids 8 --frames 1 --seeds 1 --out run"
    ));
    assert_eq!(leaks(&fixture, "run"), [""; 0]);
    assert!(
        ran.stderr.contains("key MARKED") && fixture.text("run/report.html").contains("mine at …")
    );
    assert!(["smoke.toml", "smoke-2"].iter().all(|name| ran.stdout.contains(name)));
}

#[test]
fn a_machine_keeps_its_name_for_one_user_and_has_another_for_the_next() {
    let (first, second) = (fixture(), fixture());
    let machine = |fixture: &Fixture| {
        let line =
            "sweep --methods cg --guesses zero --grids 4 --frames 1 --seeds 1 --untimed --json";
        fixture.succeed(line).json()["provenance"]["machine"].clone()
    };
    assert!(machine(&first) == machine(&first) && machine(&first) != machine(&second));
}
