//! Recordings of the web page. The page's own tests compare a replay with what it showed.

use crate::fixture::Fixture;

/// Version 1: a red finger rests below a wall.
const PLAYED: &str = r#"{"eddylab_recording":1,"run":"eddylab simulate played.json","frames":3,"events":[
[0,{"walls":[{"from":[0,0.75],"to":[1,0.75],"erases":false}]}],[0,{"tilt":[1,0]}],
[1,{"touch":{"from":[0.25,0.25],"to":[0.25,0.25],"source":[30,0,0]}}],[2,"again"],
[2,{"solver":{"name":"jacobi+zero","iterations":2}}],[3,"no-walls"]],
"start":{"scene":"empty","side":32,"scheme":null,"solver":{"name":"auto+previous","iterations":4},"picture":null}}
"#;

#[test]
fn a_recording_of_version_1_replays() {
    let fixture = Fixture::new();
    fixture.write("played.json", PLAYED);
    fixture.write("saved.JSON", format!("\u{feff}{}", PLAYED.replace('\n', "\r\n")));
    assert_eq!(
        fixture.succeed("simulate played.json --scale 1 --out a --json").json()["frames"],
        3
    );
    fixture.succeed("simulate saved.JSON --scale 1 --out b");
    assert_eq!(fixture.read("a/frame-0002.png"), fixture.read("b/frame-0002.png"));
    let frame = |n| {
        image::load_from_memory(&fixture.read(&format!("a/frame-000{n}.png"))).unwrap().into_rgb8()
    };
    assert_eq!([frame(0)[(8, 24)].0, frame(1)[(8, 24)].0], [[0, 0, 0], [255, 0, 0]]);
    assert_eq!(frame(2)[(16, 8)].0, [115, 120, 128]);
}

#[test]
fn a_damaged_recording_and_flags_that_it_would_ignore_are_refused() {
    let fixture = Fixture::new();
    for (from, to, words) in [
        ("recording\":1", "recording\":2", "upgrade"),
        ("\"tilt\"", "\"tlit\"", "line 2"),
        ("\"side\":32", "\"side\":99999", "1024"),
        ("[1,{", "[7,{", "event 3"),
        ("\"picture\":null}}", "", "not a recording"),
        ("jacobi+zero", "jacobbi", "frame 2"),
    ] {
        fixture.write("bad.json", PLAYED.replace(from, to));
        fixture.fail("simulate bad.json", 2, &["bad.json", words]);
    }
    fixture.write("played.json", PLAYED);
    for flag in ["--grid 8", "--solver cg", "--obstacle ball", "--semi-implicit", "--formats vtk"] {
        fixture.fail(
            &format!("simulate played.json {flag}"),
            2,
            &[flag.split(' ').next().unwrap()],
        );
    }
}
