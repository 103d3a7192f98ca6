//! A flag or a key takes effect, or is refused.

use crate::fixture::Fixture;

#[test]
fn one_that_would_change_nothing_is_refused() {
    let fixture = Fixture::new();
    let curves = fixture.succeed("experiment curves").stdout;
    fixture.write("curves.toml", format!("{curves}\n[[figure]]\nx = 'time'\ny = 'divergence'\n"));
    fixture.write("rate.toml", "version = 1\n[axes]\nmethod = 'cg'\n[protocol]\nrate = 30\n");
    for (line, words) in [
        ("sweep curves.toml", "`[[figure]]`"),
        ("sweep rate.toml", "`rate`"),
        ("sweep --methods cg --particles 100", "--particles"),
        ("sweep --transfers pic --guesses zero", "a scene of a liquid"),
        ("simulate wall --strays drop", "--particles"),
        ("simulate --obstacle ball:x=0.2,x=0.7", "`x`"),
    ] {
        fixture.fail(line, 2, &[words]);
    }
    assert!(!fixture.path("runs").exists());
}

#[test]
fn a_grid_of_one_number_keeps_the_dimensions_of_its_scene() {
    let fixture = Fixture::new();
    for (scene, grid) in [("plume", vec![16; 3]), ("smoke", vec![16; 2])] {
        let listed =
            fixture.succeed(&format!("sweep --scene {scene} --grids 16 --dry-run --json")).json();
        assert_eq!(listed["cases"][0]["grid"], serde_json::json!(grid), "{listed}");
    }
}

#[test]
fn flow_into_a_box_needs_a_way_out() {
    let fixture = Fixture::new();
    let simulate = "simulate s.toml --grid 12 --frames 2 --scale 1";
    let inflow = "version = 1\nbase = 'empty'\nmoving_sides = ['left:vx=1']\n";
    fixture.write("s.toml", inflow);
    fixture.fail(simulate, 2, &["no solution"]);
    fixture.write(
        "s.toml",
        format!("{inflow}sides = 'right=open'\nobstacles = ['block:width=0.1,height=2']\n"),
    );
    fixture.fail(simulate, 2, &["no solution"]);
    for way_out in
        [format!("{inflow}sides = 'right=open'\n"), inflow.replace("']", "', 'right:vx=1']")]
    {
        fixture.write("s.toml", way_out);
        fixture.succeed(simulate);
    }
}
